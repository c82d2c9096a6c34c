# A three-node NATS cluster and its workers. There is no default password:
#
#   tenaz serve --dir deploy/secrets --cluster nats1,nats2,nats3
#   TENAZ_UID=$(id -u) docker compose up --build --detach --scale worker=4
#
# Variables:
#   TENAZ_UID      the user that workers run as: not root, and the owner of worker.creds (1000)
#   TENAZ_AGENTS   npm packages of the agents' CLIs to install in the image (claude's)
#   TENAZ_JOBS     steps that each worker does at once (1)
#   TENAZ_PUBLISH  the address on which the nodes' ports 4222 to 4224 are published (127.0.0.1)
#
# Put the agent's key in deploy/secrets/agent.env. See docs/hub.md.

name: tenaz

x-node: &node
  image: nats:2.15.3-alpine
  command: [nats-server, --config, nats.conf]
  working_dir: /deploy
  restart: unless-stopped

x-node-environment: &node-environment
  NODE_LISTEN: 0.0.0.0:4222
  NODE_ROUTE_LISTEN: 0.0.0.0:6222
  NODE_ROUTES: '["nats://nats1:6222", "nats://nats2:6222", "nats://nats3:6222"]'
  NODE_STORE: /data

services:
  nats1:
    <<: *node
    environment: {<<: *node-environment, NODE_NAME: nats1}
    ports: ["${TENAZ_PUBLISH:-127.0.0.1}:4222:4222"]
    volumes: ["./deploy:/deploy:ro", "nats1:/data"]
  nats2:
    <<: *node
    environment: {<<: *node-environment, NODE_NAME: nats2}
    ports: ["${TENAZ_PUBLISH:-127.0.0.1}:4223:4222"]
    volumes: ["./deploy:/deploy:ro", "nats2:/data"]
  nats3:
    <<: *node
    environment: {<<: *node-environment, NODE_NAME: nats3}
    ports: ["${TENAZ_PUBLISH:-127.0.0.1}:4224:4222"]
    volumes: ["./deploy:/deploy:ro", "nats3:/data"]

  worker:
    build:
      context: .
      args:
        UID: ${TENAZ_UID:-1000}
        AGENTS: ${TENAZ_AGENTS:-@anthropic-ai/claude-code}
    command: [worker, --jobs, "${TENAZ_JOBS:-1}"]
    environment:
      TENAZ_BUS: tls://nats1:4222,tls://nats2:4222,tls://nats3:4222
      TENAZ_CREDS: /run/secrets/worker.creds
    # The agent's own key, such as ANTHROPIC_API_KEY.
    env_file: [{path: deploy/secrets/agent.env, required: false}]
    secrets: [worker.creds]
    depends_on: [nats1, nats2, nats3]
    init: true
    restart: unless-stopped
    # A worker that is told to stop first finishes the steps that it has.
    stop_grace_period: 1h

secrets:
  worker.creds:
    file: deploy/secrets/worker.creds

volumes:
  nats1:
  nats2:
  nats3:

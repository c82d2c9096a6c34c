# A worker: Tenaz, git and an agent's CLI. Add what your PRDs' checks need.
# tenaz-mirror is left out: it reads a run in its checkout, which no worker has,
# and its token should not be within an agent's reach.

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /tenaz ./cmd/tenaz

# The agents' CLIs come from npm. This image also has git, make and a C compiler.
FROM node:24-bookworm
ARG AGENTS="@anthropic-ai/claude-code"
RUN npm install --global $AGENTS
# Not root, which agents refuse to be; and the owner of worker.creds, which nobody else can read.
ARG UID=1000
RUN useradd --create-home --non-unique --uid "$UID" tenaz
COPY --from=build /tenaz /usr/local/bin/tenaz
USER tenaz
ENV HOME=/home/tenaz
WORKDIR /home/tenaz
ENTRYPOINT ["tenaz"]
CMD ["worker"]

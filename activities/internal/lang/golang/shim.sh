# The part of the coverage shim that stands in front of go.
verb=$1
[ "$verb" = -C ] && verb=$3
case $verb in -C=*) verb=$2 ;; esac
# go build would leave an instrumented program in the tree.
[ "$verb" = test ] || exec "$real" "$@"
started 'go test' go "$@"
GOFLAGS="$("$real" env GOFLAGS) $TENAZ_COVER_GOFLAGS" exec "$real" "$@"

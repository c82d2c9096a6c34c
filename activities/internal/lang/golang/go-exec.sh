#!/bin/sh
# go test starts each test program through this. Go would throw away the counts
# of programs that a test builds and runs, so all of them are sent elsewhere.
[ -n "$TENAZ_COVER_OUT" ] || exec "$@"
export GOCOVERDIR="$TENAZ_COVER_OUT/$$.gocov"
mkdir -p "$GOCOVERDIR"
for arg; do
	shift
	case $arg in -test.gocoverdir=*) arg=-test.gocoverdir=$GOCOVERDIR ;; esac
	set -- "$@" "$arg"
done
exec "$@"

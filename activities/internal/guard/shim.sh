#!/bin/sh
# The template of the guards' shims. A shim stands first on PATH under the name of a
# program, and adds the arguments that make a runner name every test. Under the name
# "via", it takes the program as its first argument.
#
# Each runner's Verbose.Shim goes in place of the RUNNERS line. That code edits "$@" with
# `set --`, and sets $runner to any word if the program is about to run tests. It may use:
#   $script       the base name of the first argument that is not an option
#   $only         if set, the names of the only tests that matter, joined by "|"
#   $flag         a spare variable, empty at first
#   $TENAZ_GUARD  the guards' folder
program=${0##*/}
if [ "$program" = via ]; then
	program=$1
	shift
fi
outer=$PATH rest=$PATH: PATH=
while [ -n "$rest" ]; do
	[ "${rest%%:*}" = "$TENAZ_GUARD/bin" ] || PATH=${PATH:+$PATH:}${rest%%:*}
	rest=${rest#*:}
done
real=$(command -v "$program") || {
	echo "$program: not found" >&2
	exit 127
}

only=$TENAZ_GUARD_ONLY runner= flag= script=
for arg; do
	case $arg in -*) continue ;; esac
	script=${arg##*/}
	break
done
# RUNNERS
# Programs that a runner starts belong to the tests, so they get a PATH without the shims.
[ -n "$runner" ] || PATH=$outer
# A version manager's own shim may search PATH and find this script again. Break that loop.
[ "$TENAZ_GUARD_PID" = "$$" ] && PATH=${outer#"$TENAZ_GUARD/bin:"}
TENAZ_GUARD_PID=$$ exec "$real" "$@"

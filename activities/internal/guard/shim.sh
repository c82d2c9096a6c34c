#!/bin/sh
# Stands on PATH in front of the programs that start test runners, and has each
# runner name every test. As "via" it takes the program as its first argument.
#
# TENAZ_GUARD is the guards' folder. TENAZ_GUARD_ONLY, if set, is the names of
# the only tests that matter, as a pattern of alternatives.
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

only=$TENAZ_GUARD_ONLY runner= flag=
case ${program##*/} in
go)
	# GOFLAGS would reach the tests' own go commands.
	GOFLAGS=${GOFLAGS% -v=true}
	for arg; do
		shift
		set -- "$@" "$arg"
		if [ -z "$runner" ] && [ "$arg" = test ]; then
			runner=go
			case $1 in
			-C | -C=*) GOFLAGS="$GOFLAGS -v" ;; # it has to stay first
			*) set -- "$@" -v "-overlay=$TENAZ_GUARD/overlay.json" ${only:+"-run=^($only)\$"} ;;
			esac
		fi
	done
	;;
cargo)
	case " $* " in *" test "* | " t "*)
		for arg; do
			shift
			case $arg in -q | --quiet | --no-fail-fast) continue ;; --) flag=-- ;; esac
			set -- "$@" "$arg"
			if [ -z "$runner" ] && { [ "$arg" = test ] || [ "$arg" = t ]; }; then
				runner=cargo
				set -- "$@" --no-fail-fast
			fi
		done
		[ -n "$only" ] && [ -z "$flag" ] && set -- "$@" --
		IFS='|'
		for name in $only; do set -- "$@" "$name"; done
		;;
	esac
	;;
node)
	for arg; do
		case ${arg##*/} in
		jest | jest.js) runner=jest flag=--verbose ;;
		vitest | vitest.mjs) runner=vitest flag=--reporter=verbose ;;
		--test) set -- ${only:+"--test-name-pattern=$only"} "$@" ;;
		-*) continue ;;
		esac
		break
	done
	case "$runner $* " in " "* | *" -- "*) ;; *)
		case " $* " in *" $flag "*) ;; *) set -- "$@" "$flag" ;; esac
		case " $* " in *" -t"* | *" --testNamePattern"*) ;; *) set -- "$@" ${only:+"--testNamePattern=$only"} ;; esac
		;;
	esac
	;;
*)
	case " $* " in *" -m unittest "*)
		runner=unittest IFS='|'
		set -- "$@" -v
		for name in $only; do set -- "$@" -k "$name"; done
		;;
	esac
	;;
esac
# What a runner starts is a test's own business. Anything else may yet start a runner.
[ -n "$runner" ] || PATH=$outer
# A version manager's stand-in would find this script again, and never end.
[ "$TENAZ_GUARD_PID" = "$$" ] && PATH=${outer#"$TENAZ_GUARD/bin:"}
TENAZ_GUARD_PID=$$ exec "$real" "$@"

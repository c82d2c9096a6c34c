#!/bin/sh
# Stands first on PATH under the name of a tool, and starts the real one so that
# it records coverage in $TENAZ_COVER_OUT. Only here can a script's own settings
# be added to, since they replace those of the environment.
name=${0##*/} hooks=${0%/*/*} out=$TENAZ_COVER_OUT real=
set -f
IFS=:
for dir in $PATH; do
	if [ "$dir" != "$hooks/bin" ] && [ -f "$dir/$name" ] && [ -x "$dir/$name" ]; then
		real=$dir/$name
		break
	fi
done
unset IFS
[ -n "$real" ] || { echo "$name: not found" >&2; exit 127; }
[ -n "$out" ] || exec "$real" "$@"

# started RUNNER ARG... writes what start.go reads.
started() {
	runner=$1
	shift
	{
		printf '%s\037' "$runner" "$(pwd -P)" "$@"
		printf '\036'
		awk 'BEGIN {
			for (k in ENVIRON)
				if (!index(ENVIRON["TENAZ_COVER_INHERITED"], " " k " ")) printf "%s=%s\037", k, ENVIRON[k]
		}'
	} >"$out/$$.start"
}

run_go() {
	verb=$1
	[ "$verb" = -C ] && verb=$3
	case $verb in -C=*) verb=$2 ;; esac
	# go build would leave an instrumented program in the tree.
	[ "$verb" = test ] || exec "$real" "$@"
	started 'go test' go "$@"
	GOFLAGS="$("$real" env GOFLAGS) $TENAZ_COVER_GOFLAGS" exec "$real" "$@"
}

run_cargo() {
	verb='' manifest='' profile='' previous=''
	for arg; do
		shift
		# The instrumented build must not go where the user's does.
		case $previous,$arg in
		*,--target-dir | *,--target-dir=* | --target-dir,*) ;;
		*) set -- "$@" "$arg" ;;
		esac
		case $previous,$arg in
		--manifest-path,* | *,--manifest-path=*) manifest=${arg#--manifest-path=} ;;
		--profile,* | *,--profile=*) profile="$profile --profile=${arg#--profile=}" ;;
		--target,* | *,--target=*) profile="$profile --target=${arg#--target=}" ;;
		*,--release | *,-r) profile="$profile --release" ;;
		--config,* | --color,* | -Z,* | *,-*) ;;
		*,+*) [ -n "$verb" ] || export RUSTUP_TOOLCHAIN="${arg#+}" ;;
		*) verb=${verb:-$arg} ;;
		esac
		previous=$arg
	done
	case $verb,$CARGO_LLVM_COV in test, | t,) ;; *) exec "$real" "$@" ;; esac
	started 'cargo test' cargo "$@"
	workspace=$("$real" locate-project --workspace --message-format plain ${manifest:+--manifest-path "$manifest"})
	# Otherwise it would install llvm-tools unasked.
	export CARGO_LLVM_COV_SETUP=no
	cov() { (cd "${workspace%/*}" && "$real" llvm-cov "$@") 2>"$out/$$.log"; }
	if ! settings=$(
		export CARGO_TARGET_DIR="$TENAZ_COVER_CARGO" CARGO_BUILD_BUILD_DIR="$TENAZ_COVER_CARGO"
		# The option has had both names.
		cov show-env --export-prefix --no-cfg-coverage || cov show-env --sh --no-cfg-coverage
	); then
		mv "$out/$$.log" "$out/Rust.missing"
		exec "$real" "$@"
	fi
	export CARGO_TARGET_DIR="$TENAZ_COVER_CARGO" CARGO_BUILD_BUILD_DIR="$TENAZ_COVER_CARGO"
	eval "$settings"
	# A test program of an earlier step would put its counts on lines that have
	# moved. Dependencies stay built.
	mkdir "$hooks/cleaned-$(printf %s "$workspace" | cksum | tr -d ' ')" 2>/dev/null && cov clean --workspace
	"$real" "$@"
	code=$?
	# shellcheck disable=SC2086 # $profile is a list of options
	if ! cov report --workspace --no-default-ignore-filename-regex $profile --lcov --output-path "$out/$$.lcov" &&
		! cov report $profile --lcov --output-path "$out/$$.lcov" && [ $code = 0 ]; then
		mv "$out/$$.log" "$out/Rust.missing"
	fi
	exit $code
}

case $name in
go) run_go "$@" ;;
cargo) run_cargo "$@" ;;
node)
	case $NODE_OPTIONS in
	*"$TENAZ_COVER_NODE"*) ;;
	*) export NODE_OPTIONS="$TENAZ_COVER_NODE $NODE_OPTIONS" ;;
	esac
	;;
*)
	case $PYTHONPATH: in
	"$hooks/python":*) ;;
	*) export PYTHONPATH="$hooks/python${PYTHONPATH:+:$PYTHONPATH}" ;;
	esac
	;;
esac
exec "$real" "$@"

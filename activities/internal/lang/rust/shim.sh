# The part of the coverage shim that stands in front of cargo.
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
# Otherwise cargo-llvm-cov would install llvm-tools unasked.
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

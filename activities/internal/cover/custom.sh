# Runs coverage.command, $1, and moves the report that it writes at $2 into the
# folder $3. Any earlier report waits there meanwhile, so it is neither read nor
# lost. The other arguments are the report's folders that did not exist. A trap
# tidies up, as this is sent SIGTERM even when Tenaz is killed.
command=$1 report=$2 work=$3
shift 3
tidy() {
	[ -f "$report" ] && mv -f "$report" "$work/report"
	[ -f "$work/earlier" ] && mv -f "$work/earlier" "$report"
	[ $# = 0 ] || rmdir "$@" 2>/dev/null
}
if [ -f "$report" ]; then mv "$report" "$work/earlier" || exit; fi
trap 'code=$?; tidy "$@"; exit $code' EXIT
trap 'exit 143' HUP INT TERM
/bin/sh -c "$command"

#!/bin/sh
# The start of each coverage shim. A language's Coverage.Shim follows it, and then
# a line that runs the real program. A shim stands first on PATH under the name of a
# tool, so it can add to settings that a test script has replaced.
#
# Coverage.Shim may use $real, the real program; $hooks, the folder of hook files, where
# LANGUAGE.json lists the changed files; `started`; and $out. Hooks write these in $out:
#   *.lcov, *.istanbul/  reports
#   *.start              how a runner was started
#   LANGUAGE.missing     why the coverage tool could not be used
#   LANGUAGE-*.pending   a mark that a process removes once it has reported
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

# started RUNNER ARG... writes the record that parseStart, in run.go, reads.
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

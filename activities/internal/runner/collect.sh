# Runs a command, and copies the reports that it wrote into $1/reports. The copy is made here,
# inside the sandbox, so it also works in a run whose writes are thrown away.
#   $1  an empty folder      $2  the folder to search      $3  a pattern for the reports' names
#   $4  if not empty, a pattern for the paths of files to delete first
# The other arguments are the command.
tenaz_out=$1 tenaz_base=$2 tenaz_name=$3 tenaz_old=$4
shift 4
search() {
	find "$tenaz_base" -type d \( -name .git -o -name .tenaz -o -name .zurdo -o -name node_modules \) -prune -o -type f "$@" 2>/dev/null
}
[ -z "$tenaz_old" ] || search -path "$tenaz_old" -exec rm -f {} +

# File times move in ticks. Wait for the next, so that whatever the command writes is newer than
# "start", and whatever was written before is not.
: >"$tenaz_out/start" || exit
until [ "$tenaz_out/end" -nt "$tenaz_out/start" ]; do echo >"$tenaz_out/end" || exit; done
(exec "$@")
tenaz_code=$?
echo >"$tenaz_out/end"

# shellcheck disable=SC2016 # the inner shell expands these
search -name "$tenaz_name" -newer "$tenaz_out/start" ! -newer "$tenaz_out/end" -exec sh -c '
	for file; do
		[ -d "$0/${file%/*}" ] || mkdir -p "$0/${file%/*}"
		cp "$file" "$0/$file" || : >"$0/$file"
	done' "$tenaz_out/reports" {} +
exit $tenaz_code

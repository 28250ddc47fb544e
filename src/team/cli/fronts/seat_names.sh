# Prints the seats of the nearest team. It runs at each Tab, so it starts no Python: it scans the
# file for `name` and `count`, and the state for temporary seats.
git=$(git rev-parse --git-common-dir 2>/dev/null)
file=${TEAM_FILE:-${git:-.git}/../.agents/team.yaml}
[ -f "$file" ] || file=.agents/team.yaml
[ -f "$file" ] || exit 0
tr -d "\"'" <"$file" | LC_ALL=C awk '
  function value(key, pattern,  found) {
    if (!match($0, "(^|[{,]) *(- +)?" key " *: +" pattern)) return ""
    found = substr($0, RSTART, RLENGTH); sub(/.* /, "", found); return found
  }
  function flush(  i) {
    if (name != "") print name
    for (i = 2; name != "" && i <= count + 0 && i <= 2000; i++) print name "-" i
    name = count = ""
  }
  { sub(/(^| )#.*/, "") }
  /^ *-( +([{&]|[a-z_<]+ *:)|[[:space:]]*$)/ { flush() }
  (word = value("name", "[A-Za-z0-9][A-Za-z0-9._-]*")) != "" { if (name != "") flush(); name = word }
  (word = value("count", "[0-9]+")) != "" { count = word }
  END { flush() }'
sed -n 's/^ *"\([A-Za-z0-9._-]*-tmp-[0-9]*\)": {$/\1/p' "${file%/*}/team.state.json" 2>/dev/null
exit 0

# Prints the seats of the nearest team. It runs at each Tab, so it starts no Python: it reads the
# list that `team` keeps for each team file, whose first line is the path of that file.
{
  printf "%s\n" "$TEAM_FILE"
  {
    git worktree list --porcelain | sed -n 's/^worktree //p'
    git rev-parse --show-toplevel
    echo "$(git rev-parse --git-common-dir)/.."
    echo .
  } 2>/dev/null | sed 's|$|/.agents/team.yaml|'
} | while IFS= read -r file; do
  for list in "$HOME"/.local/state/team/seat-names/*; do
    if [ -f "$list" ] && IFS= read -r listed <"$list" && [ "$listed" -ef "$file" ]; then
      # The shell expands what it is given, so only plain names get through.
      sed 1d "$list" | LC_ALL=C grep -x '[A-Za-z0-9._-]*'
      exit 0
    fi
  done
done
exit 0

# Leave a CLI's event in its launch's scratch folder, where spool.py finds it.
#
#     spool.sh prompt|status|other SCRATCH HOOK...
#
# HOOK is the Python hook, which gets the event whenever this script can't deal with it. Running
# seats call this file after an upgrade too, so its arguments must keep their meaning.

kind=$1 scratch=$2
shift 2
file=$scratch/event.$$

has_room() {
    set -- "$scratch"/event.*
    [ $# -lt 32 ] && [ ! -e "$file" ]
}

# Of a prompt, only the ids of our messages reach the disk. A quote in a JSON string has a
# backslash before it, so nothing in a prompt can pass for a field.
without_prompt() {
    names='hook_event_name|session_id|prompt_id|turn_id|agent_id|transcript_path'
    field="\"($names)\""': *("([^"\\]|\\.)*"|null)'
    LC_ALL=C GREP_OPTIONS='' exec grep -aoE "$field|-- end of message [0-9a-f]+"
}

# The Python hook empties a spool that nobody reads.
has_room || exec "$@"

# It also writes own-line.sh, which names the user's status line, and fails once that is outdated.
own_line=
if [ "$kind" = status ]; then
    { [ -r "$scratch/own-line.sh" ] && . "$scratch/own-line.sh"; } || exec "$@"
fi

if [ "$kind" = prompt ]; then event=$(without_prompt); else event=$(exec cat); fi
{ printf '%s\n.\n' "$event" >"$file"; } 2>/dev/null  # the dot says that the file is whole

[ -z "$own_line" ] || printf '%s\n' "$event" | /bin/sh -c "$own_line"

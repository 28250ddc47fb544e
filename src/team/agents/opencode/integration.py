"""OpenCode. It merges its configurations, so ours is one more, with a plugin that reports."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from team.agents.protocol import Additions, Report, Setup, turn_began, turn_ended

_LONGEST_WAIT_MILLISECONDS = 86_460_000  # `team wait` may take a day
_PLUGIN = """\
export const Team = async ({ $, client }) => {
  delete process.env.npm_config_fetch_retries
  const report = async (id, hasEnded) => {
    const path = { id }
    if ((await client.session.get({ path })).data.parentID) return // a sub-agent's
    const last = hasEnded && (await client.session.messages({ path, query: { limit: 1 } })).data[0]
    const parts = last?.info?.role === "assistant" ? last.parts : []
    const answer = parts.filter((part) => part.type === "text").map((part) => part.text).join("\\n")
    await $`${HOOK} < ${new Response(JSON.stringify({ id, hasEnded, answer }))}`.quiet()
  }
  return {
    "chat.message": ({ sessionID }) => report(sessionID, false).catch(() => {}),
    event: async ({ event }) => {
      if (event.type === "session.idle") report(event.properties.sessionID, true).catch(() => {})
    },
  }
}
"""


def prepare(setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
    server = {"type": "local", "command": setup.server, "environment": {"HOME": setup.home}}
    config = json.dumps(
        {
            "instructions": [str(rules)],
            "mcp": {"team": server | {"timeout": _LONGEST_WAIT_MILLISECONDS}},
            "permission": {"team_*": "allow"},
            "plugin": [Path(setup.scratch, "plugin.js").as_uri()],
        }
    )
    files = {
        "opencode.json": config,
        "plugin.js": f"const HOOK = {json.dumps(setup.hook)}\n{_PLUGIN}",
    }
    # Two variables can carry a configuration. Ours takes one that the user has left free.
    carriers = {"config_text": "OPENCODE_CONFIG_CONTENT", "config_file": "OPENCODE_CONFIG"}
    free = [flags for flags, name in carriers.items() if name not in variables]
    withheld = carriers.keys() - {free[0]} if free else {*carriers, "rules"}
    return Additions(files, {"config": config}, withheld)


def hear(setup: Setup, event: Mapping[str, Any]) -> Report:
    if event["hasEnded"]:
        return Report(signals=turn_ended(event["answer"]))
    return Report(event["id"], turn_began())


def pass_on(setup: Setup, event: str) -> None:
    """The user's plugins run beside ours."""


def unreported(setup: Setup) -> None:
    """Its plugin reports a message before the turn starts."""

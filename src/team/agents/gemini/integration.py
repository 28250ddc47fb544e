"""How a launch ties Gemini CLI to `team`.

It takes no hook for one launch, so all that it tells comes from its files.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from team.agents.gemini import chats, settings
from team.agents.protocol import Additions, Integration, Setup, Startup
from team.agents.signals import Signals

# It can be given no MCP server, so its seat writes to teammates from the shell. At the lowest
# priority, any rule of the user's comes first.
_POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = "team send"
decision = "allow"
priority = 0
"""


class Gemini(Integration):
    """Gemini CLI's `Integration`."""

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        # `--policy` takes the place of the user's policies, so they are named again.
        is_given = setup.values_of("--policy")
        own = [] if is_given else settings.policies(setup.config_folder)
        paths = [*own, f"{setup.scratch}/team.toml"]
        would_displace = any("," in path for path in paths) or (
            not is_given and settings.has_project_policies(setup.folder, setup.config_folder)
        )
        withheld = ["policy"] if would_displace else []
        return Additions({"team.toml": _POLICY}, {"policies": ",".join(paths)}, withheld)

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        return settings.keys_in_use(startup)

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        return chats.catch_up(setup, said)

    def refusal(self, setup: Setup, has_output: bool) -> str | None:
        return None if has_output or chats.has_reply(setup) else ""


INTEGRATION: Integration = Gemini()

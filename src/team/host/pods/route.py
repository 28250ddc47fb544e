"""The route into one pod, through `kubectl exec`."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from team.host.multiplexer import Unreachable
from team.host.pods import manifest
from team.text import excerpt


class PodRoute(NamedTuple):
    """Leads to this very pod, and never to one that has taken its name."""

    name: str  # the host's
    kubectl: Sequence[str]  # with its context and namespace
    pod: str
    uid: str

    def command(self, words: Sequence[str], *, terminal: bool = False) -> list[str]:
        flags = ["--stdin", *["--tty"] * terminal, f"--container={manifest.CONTAINER}"]
        entry = manifest.entry(self.uid)
        return [*self.kubectl, "exec", *flags, self.pod, "--", *entry, *words]

    def explain(self, errors: str) -> Unreachable:
        lines = (line for line in errors.splitlines()[::-1] if "terminated with exit" not in line)
        cause = excerpt(next(lines, "")) or "its shell ended at once"
        look = shlex.join([*self.kubectl, "describe", "pod", self.pod])
        return Unreachable("host", f"{self.name} can't be reached: {cause}", f"see `{look}`")

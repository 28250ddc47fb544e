"""The route through the system's `ssh`, with the user's own configuration, keys and jump hosts."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from team.host.far.route import SILENCE
from team.host.multiplexer import Unreachable
from team.text import excerpt

# These come before the user's configuration, and so outrank it.
_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=5",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "RemoteCommand=none",
    "PermitLocalCommand=no",
    "ForwardAgent=no",
    "ForwardX11=no",
    "GSSAPIDelegateCredentials=no",
    "ClearAllForwardings=yes",
    "ControlMaster=no",  # the user's own master is used, which is how a second factor is given
)
_BY_HAND = "run `{ssh}` once by hand"
_UP = "check that it is up, and that `{ssh}` reaches it"
# What ssh prints, then the reason, the cause and the repair. The first that fits is taken.
_TRAPS = (
    (
        "HOST IDENTIFICATION HAS CHANGED",
        "host-key",
        "its host key has changed",
        f"find out why; if the new key is right, {_BY_HAND} and follow its advice",
    ),
    (
        "Host key verification failed",
        "host-key",
        "its host key is not known",
        f"{_BY_HAND}, and check the key's fingerprint",
    ),
    *(
        (
            sign,
            "login",
            "it refused the login",
            "make `{ssh}` work without a question: authorize your key there, or `ssh-add` it",
        )
        for sign in ("Permission denied (", "Too many authentication failures")
    ),
    (
        "Could not resolve hostname",
        "host",
        "its name is not known",
        "check `ssh:` in `hosts`, where a port is written as in ssh://dev@big.example:2222",
    ),
    ("Connection refused", "host", "nothing listens on its SSH port", _UP),
    ("timed out", SILENCE, "it did not answer", _UP),
    ("not responding", SILENCE, "it did not answer", _UP),
    ("No route to host", SILENCE, "there is no route to it", _UP),
    ("Network is unreachable", SILENCE, "there is no route to it", _UP),
)


class SshRoute(NamedTuple):
    name: str  # the host's, in the team file
    destination: str

    def command(self, words: Sequence[str], *, terminal: bool = False) -> list[str]:
        if self.destination.startswith("-"):  # a ProxyCommand's `%h` would pass it on as an option
            cause = f"{self.name} can't be reached: its destination starts with `-`"
            raise Unreachable("host", cause, "correct `ssh:` in `hosts`")
        options = [word for option in _OPTIONS for word in ("-o", option)]
        mode = "-t" if terminal else "-T"
        return ["ssh", mode, *options, "--", self.destination, shlex.join(words)]

    def explain(self, errors: str) -> Unreachable:
        last = excerpt(errors.strip().rpartition("\n")[2]) or "its shell ended at once"
        other = "host", last, "check that `{ssh} sh` gives you a shell"
        reason, cause, repair = next((trap[1:] for trap in _TRAPS if trap[0] in errors), other)
        repair = repair.format(ssh=shlex.join(["ssh", self.destination]))
        return Unreachable(reason, f"{self.name} can't be reached: {cause}", repair)

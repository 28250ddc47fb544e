"""How work in progress reaches whoever asked for it."""


class Console:
    """Where a command says things as it works.

    Keeps what is said and can ask nothing: right for JSON, MCP, the dashboard and the watch.

    `cli.terminal` has the subclass that prints.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.notice: str | None = None

    def say(self, line: str) -> None:
        """A result that is known before the command ends, such as `alice: ready`."""
        self.notes.append(line)

    def warn(self, line: str) -> None:
        """A detail beside the results. A terminal shows it on stderr, after the command's name."""
        self.notes.append(line)

    def announce(self, line: str) -> None:
        """A caveat on everything that follows, such as that a stored copy of the file is used."""
        self.notice = line

    def progress(self, seat: str, stage: str | None) -> None:
        """What a seat is waiting for, or None when it is done. Only a live terminal shows it."""

    @property
    def owns_output(self) -> bool:
        """Whether a command may write to stdout as it pleases."""
        return False

    @property
    def can_ask(self) -> bool:
        return False

    @property
    def is_read_live(self) -> bool:
        """Whether a person reads the output as it comes, and so would see an offer."""
        return False

    def drop_typed_ahead(self) -> None:
        """Before a pane is shown, where a key that was pressed earlier would answer its dialog."""

    def ask(self, prompt: str) -> str | None:
        """One line typed after `prompt`; None at the end of input."""
        return None

    def choose(self, prompt: str, keys: str) -> str | None:
        """One of `keys`, pressed alone after `prompt`; None at the end of input."""
        return None

"""The kinds of value in a team file. Each checks a node, and describes itself as JSON Schema."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from team.roster import secrets
from team.roster.document import NULLS, Node
from team.roster.report import FileReport
from team.text import did_you_mean, printable

MAX_TEXT = 20_000
Json = dict[str, Any]
_AMOUNT = r"[0-9]{1,12}(?:\.[0-9]+)?"


class Kind:
    """One kind of value: how it is checked, converted and described."""

    expected = ""  # completes "<key> must be …"

    def read(self, node: Node, where: str, report: FileReport) -> Any:
        """The value; None, with a problem reported, if `node` holds no such thing."""
        value = self.convert(node) if type(node.value) is str else None
        if value is None:
            self.refuse(node, where, report)
        return value

    def refuse(self, node: Node, where: str, report: FileReport) -> None:
        report.fault(node.line, where, f"must be {self.expected}{self.hint(node)}")

    def hint(self, node: Node) -> str:
        return ""

    def homes_of(self, key: str, where: str) -> Iterator[str]:
        """The sections in this value that know `key`, for one that was put in the wrong place."""
        return iter(())

    def convert(self, node: Node) -> Any:
        raise NotImplementedError

    def schema(self) -> Json:
        raise NotImplementedError


class Text(Kind):
    """Any scalar, as it is spelled: `5.10` is not `5.1`. `check` names any further fault."""

    def __init__(
        self,
        expected: str = "non-empty text",
        pattern: str | None = None,
        *,
        check: Callable[[str], str | None] | None = None,
        lines: bool = False,
    ) -> None:
        self.expected = expected
        self._pattern = pattern
        self._check = check
        self._lines = lines

    def read(self, node: Node, where: str, report: FileReport) -> str | None:
        text = node.value
        if type(text) is not str or not text.strip() or (text in NULLS and node.typed is None):
            self.refuse(node, where, report)
            return None
        text = text.rstrip("\n")  # a block scalar ends in a newline that nobody means
        if fault := self._fault(text):
            report.fault(node.line, where, fault)
            return None
        if len(text) >= secrets.SHORTEST_RANDOM and secrets.looks_random(text):
            message = f"{where} holds a long random word: keep secrets out of the file"
            report.warn(node.line, message)
        return text

    def _fault(self, text: str) -> str | None:
        if len(text) > MAX_TEXT:
            return f"is longer than {MAX_TEXT:,} characters"
        if fault := secrets.fault_of(text):
            return fault
        if not text.isprintable() and printable(text) != text:
            return "holds a control character (inside double quotes, a backslash starts an escape)"
        if "\n" in text and not self._lines:
            return "must be one line"
        if self._pattern and not re.fullmatch(self._pattern, text):
            return f'must be {self.expected}, not "{text}"'
        return self._check(text) if self._check else None

    def hint(self, node: Node) -> str:
        if node.is_flow:
            return ": quote a value that starts with { or ["
        return ': quote a value that holds ": "' if isinstance(node.value, dict) else ""

    def schema(self) -> Json:
        pattern = {"pattern": f"^(?:{self._pattern})$"} if self._pattern else {}
        return {"type": ["string", "number"], "minLength": 1, **pattern}


class Choice(Kind):
    """One of a few words."""

    def __init__(self, *words: str) -> None:
        self._words = words
        self.expected = words[0] if len(words) == 1 else f"one of: {', '.join(words)}"

    def convert(self, node: Node) -> str | None:
        return node.value if node.value in self._words else None

    def hint(self, node: Node) -> str:
        return did_you_mean(node.value, self._words) if type(node.value) is str else ""

    def schema(self) -> Json:
        return {"enum": list(self._words)}


class Boolean(Kind):
    """`true` or `false`."""

    expected = "true or false, unquoted"

    def convert(self, node: Node) -> bool | None:
        return value if isinstance(value := node.typed, bool) else None

    def schema(self) -> Json:
        return {"type": "boolean"}


class Whole(Kind):
    """A whole number in a range."""

    def __init__(self, least: int, most: int = 1_000_000, expected: str = "") -> None:
        self._least, self._most = least, most
        self.expected = expected or f"a whole number from {least} to {most:,}, unquoted"

    def convert(self, node: Node) -> int | None:
        value = node.typed
        return value if type(value) is int and self._least <= value <= self._most else None

    def schema(self) -> Json:
        return {"type": "integer", "minimum": self._least, "maximum": self._most}


class Positive(Kind):
    """A number above zero."""

    def __init__(self, most: int = 1_000_000) -> None:
        self._most = most
        self.expected = f"a number above 0 and at most {most:,}, unquoted"

    def convert(self, node: Node) -> float | None:
        value = node.typed
        return value if type(value) in (int, float) and 0 < value <= self._most else None

    def schema(self) -> Json:
        return {"type": "number", "exclusiveMinimum": 0, "maximum": self._most}


class Measure(Kind):
    """A number with its unit, such as `90s`, as a count of the base unit."""

    def __init__(
        self,
        expected: str,
        units: Mapping[str, float],
        allows: Callable[[float], bool] = lambda _: True,
    ) -> None:
        self.expected = expected
        self._units = units
        self._allows = allows

    def convert(self, node: Node) -> float | None:
        match = re.fullmatch(f"({_AMOUNT})(.+)", node.value)
        if not match or match[2] not in self._units:
            return None
        amount = float(match[1]) * self._units[match[2]]
        return amount if self._allows(amount) else None

    def format(self, amount: float) -> str:
        """Write an amount in the largest unit that divides it."""
        unit = [unit for unit, size in self._units.items() if amount % size == 0][-1]
        return f"{amount / self._units[unit]:g}{unit}"

    def schema(self) -> Json:
        return {"type": "string", "pattern": f"^{_AMOUNT}({'|'.join(self._units)})$"}

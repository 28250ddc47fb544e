"""The kinds of value in a team file. Each checks a node, and describes itself as JSON Schema."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from team.roster import secrets
from team.roster.document import Node
from team.roster.model import Problem
from team.text import did_you_mean, printable

MAX_TEXT = 20_000
MAX_PROBLEMS = 200
Json = dict[str, Any]


class Report:
    """What is wrong with a file, gathered so that one run shows it all."""

    def __init__(self) -> None:
        self.errors: dict[Problem, None] = {}  # an ordered set: an alias repeats its faults
        self.warnings: dict[Problem, None] = {}

    def error(self, line: int | None, message: str) -> None:
        self.errors[Problem(line, message)] = None
        if len(self.errors) >= MAX_PROBLEMS:
            raise TooManyProblems

    def warn(self, line: int | None, message: str) -> None:
        self.warnings[Problem(line, message)] = None


class TooManyProblems(Exception):
    """The rest of the file is not worth reading."""


class Kind:
    expected = ""  # completes "<key> must be …"

    def read(self, node: Node, where: str, report: Report) -> Any:
        """The value; None, with a problem reported, if `node` holds no such thing."""
        value = self.convert(node) if type(node.value) is str else None
        if value is None:
            self.refuse(node, where, report)
        return value

    def refuse(self, node: Node, where: str, report: Report) -> None:
        report.error(node.line, f"{where} must be {self.expected}{self.hint(node)}")

    def hint(self, node: Node) -> str:
        return ""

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

    def read(self, node: Node, where: str, report: Report) -> str | None:
        if type(node.value) is not str or node.typed is None or not node.value.strip():
            self.refuse(node, where, report)
            return None
        text = node.value.rstrip("\n")  # a block scalar ends in a newline that nobody means
        if fault := self._fault(text):
            report.error(node.line, f"{where} {fault}")
            return None
        if len(text) >= 32 and secrets.looks_random(text):
            report.warn(
                node.line, f"{where} holds a long random word: keep secrets out of the file"
            )
        return text

    def _fault(self, text: str) -> str | None:
        if len(text) > MAX_TEXT:
            return f"is longer than {MAX_TEXT:,} characters"
        if found := secrets.credential_in(text):
            return f"holds a secret, {found}: keep it in a variable, and name that under `env`"
        if not text.isprintable() and printable(text) != text:
            return "holds a control character (inside double quotes, a backslash starts an escape)"
        if "\n" in text and not self._lines:
            return "must be one line"
        if self._pattern and not re.fullmatch(self._pattern, text):
            return f'must be {self.expected}, not "{text}"'
        return self._check(text) if self._check else None

    def hint(self, node: Node) -> str:
        is_flow = isinstance(node.value, dict | list) and getattr(node.opening, "flow_style", False)
        if is_flow:
            return ": quote a value that starts with { or ["
        return ': quote a value that holds ": "' if isinstance(node.value, dict) else ""

    def schema(self) -> Json:
        pattern = {"pattern": f"^(?:{self._pattern})$"} if self._pattern else {}
        return {"type": ["string", "number"], "minLength": 1, **pattern}


class Choice(Kind):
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
    expected = "true or false, unquoted"

    def convert(self, node: Node) -> bool | None:
        return value if isinstance(value := node.typed, bool) else None

    def schema(self) -> Json:
        return {"type": "boolean"}


class Whole(Kind):
    def __init__(self, least: int, most: int = 1_000_000, expected: str = "") -> None:
        self._least, self._most = least, most
        self.expected = expected or f"a whole number from {least} to {most:,}, unquoted"

    def convert(self, node: Node) -> int | None:
        value = node.typed
        return value if type(value) is int and self._least <= value <= self._most else None

    def schema(self) -> Json:
        return {"type": "integer", "minimum": self._least, "maximum": self._most}


class Positive(Kind):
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
        self._pattern = rf"([0-9]{{1,12}}(?:\.[0-9]+)?)({'|'.join(units)})"

    def convert(self, node: Node) -> float | None:
        if not (match := re.fullmatch(self._pattern, node.value)):
            return None
        amount = float(match[1]) * self._units[match[2]]
        return amount if self._allows(amount) else None

    def spell(self, amount: float) -> str:
        """In the largest unit that divides it."""
        unit = [unit for unit, size in self._units.items() if amount % size == 0][-1]
        return f"{amount / self._units[unit]:g}{unit}"

    def schema(self) -> Json:
        return {"type": "string", "pattern": f"^{self._pattern}$"}


class _Collection(Kind):
    """A key with nothing under it counts as empty, unless it is `strict`."""

    holds: type
    strict = False

    def members(self, node: Node, where: str, report: Report) -> Any:
        if type(node.value) is self.holds:
            return node.value
        if node.typed is None and not self.strict:
            return self.holds()
        self.refuse(node, where, report)
        return None

    def typed_as(self, name: str) -> Json:
        return {"type": name if self.strict else [name, "null"]}


class ListOf(_Collection):
    """An item that is refused keeps its place, as None."""

    holds = list

    def __init__(self, item: Kind, *, filled: bool = False, noun: str = "") -> None:
        self._item = item
        self._noun = noun
        self.strict = filled
        self.expected = "a list with at least one entry" if filled else "a list"

    def read(self, node: Node, where: str, report: Report) -> tuple[Any, ...] | None:
        if (items := self.members(node, where, report)) is None:
            return None
        if self.strict and not items:
            self.refuse(node, where, report)
            return None
        return tuple(
            self._item.read(item, self._name(item, number, where), report)
            for number, item in enumerate(items, 1)
        )

    def _name(self, item: Node, number: int, where: str) -> str:
        if not self._noun:
            return f"entry {number} of {where}"
        name = getattr(item.value.get("name"), "value", "") if type(item.value) is dict else ""
        is_safe = type(name) is str and 0 < len(name) < 19 and name.isprintable()  # so no token
        return f"{self._noun} {name if is_safe else number}"

    def schema(self) -> Json:
        return self.typed_as("array") | {"items": self._item.schema(), "minItems": int(self.strict)}


class MapOf(_Collection):
    """Entries under names of the owner's choosing."""

    holds = dict
    expected = "a map of names"

    def __init__(self, item: Kind, *, needs: Sequence[str] = ()) -> None:
        self._item = item
        self._needs = needs
        self.strict = True

    def read(self, node: Node, where: str, report: Report) -> dict[str, Any] | None:
        if (entries := self.members(node, where, report)) is None:
            return None
        for key in self._needs:
            if key not in entries:
                report.error(node.line, f"{where}.{key} is required")
        return {
            key: self._item.read(item, f"{where}.{key}", report)
            for key, item in entries.items()
            if Text().read(item.key, f"a name in {where}", report)
        }

    def schema(self) -> Json:
        entries = {"additionalProperties": self._item.schema(), "required": list(self._needs)}
        return self.typed_as("object") | entries


class Field(NamedTuple):
    kind: Kind
    about: str
    default: Any = None
    required: bool = False


class Fields(dict[str, Any]):
    """A section's values. One that was refused is None."""

    line: int | None = None
    nodes: Mapping[str, Node] = {}  # those that were written

    def line_of(self, key: str, index: int | None = None) -> int | None:
        if (node := self.nodes.get(key)) is None:
            return self.line
        return node.line if index is None else int(node.value[index].line)


class Section(_Collection):
    """Known keys, with their defaults. `refused` gives the reason for some unknown ones."""

    holds = dict
    expected = "a map of keys and values"

    def __init__(
        self,
        fields: Mapping[str, Field],
        *,
        strict: bool = False,
        refused: Mapping[str, str] | None = None,
    ) -> None:
        self._fields = fields
        self._refused = refused or {}
        self._required = [key for key, field in fields.items() if field.required]
        self.strict = strict or bool(self._required)
        self.defaults: Fields = Fields(
            (key, field.kind.defaults if isinstance(field.kind, Section) else field.default)
            for key, field in fields.items()
        )

    def read(self, node: Node, where: str, report: Report) -> Fields:
        values = Fields(self.defaults)
        values.line = node.line
        if (entries := self.members(node, where or "the file", report)) is None:
            return values
        values.nodes = entries
        prefix = f"{where}: " if " " in where else where and f"{where}."
        for key, item in entries.items():
            if field := self._fields.get(key):
                values[key] = field.kind.read(item, prefix + key, report)
            else:
                report.error(item.line, self._unknown(key, where or "the file"))
        for key in self._required:
            if key not in entries:
                report.error(node.line, f"{prefix}{key} is required")
        return values

    def _unknown(self, key: str, where: str) -> str:
        if key in self._refused:
            return f'"{key}" in {where} {self._refused[key]}'
        shown = "…" if secrets.credential_in(key) else key[:80].replace("\n", " ")
        return f'unknown field "{shown}" in {where}{did_you_mean(shown, list(self._fields))}'

    def schema(self) -> Json:
        properties = {key: _describe(field) for key, field in self._fields.items()}
        keys = {"properties": properties, "required": self._required, "additionalProperties": False}
        return self.typed_as("object") | keys


def _describe(field: Field) -> Json:
    kind, default = field.kind, field.default
    described = {"description": field.about, **kind.schema()}
    if default is None:
        return described
    return described | {"default": kind.spell(default) if isinstance(kind, Measure) else default}

"""The kinds of value that hold others: lists, maps of names, and sections of known keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from team.roster import secrets
from team.roster.document import Node
from team.roster.kinds import Json, Kind, Measure, Text
from team.roster.report import WHOLE_FILE, FileReport
from team.text import did_you_mean

MAX_ENTRIES = 500


class _Collection(Kind):
    """A key with nothing under it counts as empty, unless it is `strict`."""

    holds: type[Any]
    strict = False
    most = MAX_ENTRIES

    def members(self, node: Node, where: str, report: FileReport) -> Any:
        if type(node.value) is self.holds:
            if len(node.value) <= self.most:
                return node.value
            report.fault(node.line, where, f"has more than {self.most:,} entries")
            return None
        if node.typed is None and not self.strict:
            return self.holds()
        self.refuse(node, where, report)
        return None

    def typed_as(self, name: str) -> Json:
        return {"type": name if self.strict else [name, "null"]}


class ListOf(_Collection):
    """A list of values of one kind. An item that is refused keeps its place, as None."""

    holds = list

    def __init__(
        self, item: Kind, *, filled: bool = False, noun: str = "", most: int = MAX_ENTRIES
    ) -> None:
        self._item = item
        self._noun = noun
        self.most = most
        self.strict = filled
        self.expected = "a list with at least one entry" if filled else "a list"

    def read(self, node: Node, where: str, report: FileReport) -> tuple[Any, ...] | None:
        if (items := self.members(node, where, report)) is None:
            return None
        if self.strict and not items:
            self.refuse(node, where, report)
            return None
        return tuple(
            self._item.read(item, self._name(item, number, where), report)
            for number, item in enumerate(items, 1)
        )

    def hint(self, node: Node) -> str:
        if type(node.value) is dict:
            return ", not keys and values"
        return ': start each entry with "- ", or put them in [ ]' if node.typed else ""

    def homes_of(self, key: str, where: str) -> Iterator[str]:
        return self._item.homes_of(key, f"a {self._noun}")

    def _name(self, item: Node, number: int, where: str) -> str:
        if not self._noun:
            return f"entry {number} of {where}"
        name = getattr(item.value.get("name"), "value", "") if type(item.value) is dict else ""
        is_safe = type(name) is str and 0 < len(name) < secrets.SHORTEST and name.isprintable()
        return f"{self._noun} {name if is_safe else number}"

    def schema(self) -> Json:
        return self.typed_as("array") | {"items": self._item.schema(), "minItems": int(self.strict)}


class MapOf(_Collection):
    """Entries under names of the owner's choosing."""

    holds = dict
    expected = "a map of names"

    def __init__(self, item: Kind, *, needs: Sequence[str] = (), names: Kind | None = None) -> None:
        self._item = item
        self._names = names or Text()
        self._needs = needs
        self.strict = True

    def read(self, node: Node, where: str, report: FileReport) -> dict[str, Any] | None:
        if (entries := self.members(node, where, report)) is None:
            return None
        for key in self._needs:
            if key not in entries:
                report.error(node.line, f"{where}.{key} is required")
        return {
            key: self._item.read(item, f"{where}.{key}", report)
            for key, item in entries.items()
            if self._names.read(item.key, f"a name in {where}", report)
        }

    def homes_of(self, key: str, where: str) -> Iterator[str]:
        return self._item.homes_of(key, f"an entry of {where}")

    def schema(self) -> Json:
        entries = {"additionalProperties": self._item.schema(), "required": list(self._needs)}
        return self.typed_as("object") | entries


class PassedOn(_Collection):
    """A map that is handed to another program as it is. Only that program knows its keys."""

    holds = dict
    expected = "a map of keys and values"

    def read(self, node: Node, where: str, report: FileReport) -> dict[str, Any] | None:
        if (entries := self.members(node, where, report)) is None:
            return None
        plain = {key: item.plain() for key, item in entries.items()}
        if fault := secrets.fault_of(repr(plain)):
            report.fault(node.line, where, fault)
        return plain

    def schema(self) -> Json:
        return self.typed_as("object")


class Field(NamedTuple):
    """One key of a section."""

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
        is_written = index is not None and type(node.value) is list and index < len(node.value)
        return int(node.value[index].line) if is_written else node.line

    def fill(self, **values: Any) -> None:
        """Give these values to the keys that were not written."""
        self.update((key, value) for key, value in values.items() if key not in self.nodes)

    def copied(self) -> "Fields":
        """A section that was not written is its schema's own defaults, which must not change."""
        copy = Fields(self)
        copy.line, copy.nodes = self.line, self.nodes
        return copy


class Section(_Collection):
    """Known keys, with their defaults. `refused` gives the reason for some unknown ones.

    One that `advises` says how to add a missing key, and takes an unknown one for its misspelling.
    """

    holds = dict
    expected = "a map of keys and values"

    def __init__(
        self,
        fields: Mapping[str, Field],
        *,
        strict: bool = False,
        refused: Mapping[str, str] | None = None,
        advises: bool = False,
    ) -> None:
        self._advises = advises
        self._fields = fields
        self._refused = refused or {}
        self._required = [key for key, field in fields.items() if field.required]
        self.strict = strict or bool(self._required)
        self.defaults: Fields = Fields(
            (key, field.kind.defaults if isinstance(field.kind, Section) else field.default)
            for key, field in fields.items()
        )

    def with_defaults(self, defaults: Mapping[str, Any]) -> "Section":
        """This section with other defaults, which make their keys optional, or other kinds."""
        fields = dict(self._fields)
        for key, new in defaults.items():
            changes = (
                {"kind": new} if isinstance(new, Kind) else {"default": new, "required": False}
            )
            fields[key] = fields[key]._replace(**changes)
        return Section(fields, strict=self.strict, refused=self._refused, advises=True)

    def read(self, node: Node, where: str, report: FileReport) -> Fields:
        values = Fields(self.defaults)
        values.line = node.line
        if (entries := self.members(node, where or WHOLE_FILE, report)) is None:
            return values
        values.nodes = entries
        prefix = _key_prefix(where)
        missing = [key for key in self._required if key not in entries]
        for key, item in entries.items():
            if field := self._fields.get(key):
                values[key] = field.kind.read(item, prefix + key, report)
                continue
            message = self._unknown(key, where or WHOLE_FILE, report)
            if self._advises and missing and key not in self._refused:
                # A lost comma or space can fold one key into another, as in `name:lead`.
                meant = next((each for each in missing if key.startswith(each)), missing[0])
                missing.remove(meant)
                message += f" ({self._advice(meant)})"
            report.error(item.line, message)
        for key in missing:
            self._report_missing(node, key, where, report)
        return values

    def _advice(self, key: str) -> str:
        return f"write `{key}: ` and then {self._fields[key].kind.expected}"

    def _report_missing(self, node: Node, key: str, where: str, report: FileReport) -> None:
        advice = f": {self._advice(key)}" if self._advises else ""
        report.error(node.line, f"{_key_prefix(where)}{key} is required{advice}")

    def homes_of(self, key: str, where: str) -> Iterator[str]:
        if key in self._fields:
            yield where or "the top level"
        for name, field in self._fields.items():
            yield from field.kind.homes_of(key, _key_prefix(where) + name)

    def _unknown(self, key: str, where: str, report: FileReport) -> str:
        if key in self._refused:
            return f'"{key}" in {where} {self._refused[key]}'
        shown = "…" if secrets.credential_in(key) else repr(key[:80])[1:-1]
        unknown = f'unknown field "{shown}" in {where}{did_you_mean(shown, list(self._fields))}'
        homes = " or ".join(report.homes_of(key, ""))
        return f'{unknown} ("{key}" is a key of {homes})' if homes else unknown

    def schema(self) -> Json:
        properties = {key: _describe(field) for key, field in self._fields.items()}
        keys = {"properties": properties, "required": self._required, "additionalProperties": False}
        return self.typed_as("object") | keys


def _key_prefix(where: str) -> str:
    """`seat a: ` after words, `watch.` after a key, and nothing at the top of the file."""
    if " " in where:
        return f"{where}: "
    return f"{where}." if where else ""


def _describe(field: Field) -> Json:
    kind, default = field.kind, field.default
    described = {"description": field.about, **kind.schema()}
    if default is None:
        return described
    return described | {"default": kind.format(default) if isinstance(kind, Measure) else default}

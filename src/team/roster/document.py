"""YAML text as a tree that remembers where each part was written."""

import re
from collections.abc import Sequence
from typing import Any

import yaml
from yaml import events

from team.roster.model import Problem

BOM = "\N{BYTE ORDER MARK}"
MAX_DEPTH = 32
MAX_EXPANSION = 4_000_000  # characters that the aliases stand for
NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_WORDS = {
    **dict.fromkeys(NULLS),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_CLOSERS = {"[": "]", "{": "}"}
_STRING_TAGS = ("!", "tag:yaml.org,2002:str")
_ENDS = (events.MappingEndEvent, events.SequenceEndEvent)


class NotYaml(Exception):
    """The text is not YAML that we read."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(line, message)


class Node:
    """One value of the document, with its place.

    `value` is a scalar's text, a list of nodes, or a dict of nodes by key.
    """

    __slots__ = ("key", "last", "opening", "parts", "value")

    def __init__(self, value: Any, opening: Any, last: Any, parts: Sequence["Node"] = ()) -> None:
        self.value = value
        self.opening = opening  # the parser's first and last events for it, which carry its place
        self.last = last
        self.parts = parts  # a collection's items, or its keys and values, as they were written
        self.key: Node | None = None

    @property
    def line(self) -> int:
        """The line that it is written on.

        Of its key if it has one, since that is where a reader looks for it.
        """
        return int((self.key or self).opening.start_mark.line) + 1

    @property
    def is_flow(self) -> bool:
        """Whether it is a collection written in brackets."""
        return bool(getattr(self.opening, "flow_style", False))

    @property
    def typed(self) -> Any:
        """A scalar by YAML 1.2's core schema, under which `off` and dates are text."""
        text = self.value
        if type(text) is not str or getattr(self.last, "style", None) or self.last.tag:
            return text
        if text in _WORDS:
            return _WORDS[text]
        return _number(text) if text[0] in "+-.0123456789" else text

    def plain(self, depth: int = 0) -> Any:
        """The same data as dicts, lists and scalars."""
        if depth > MAX_DEPTH:
            raise _too_deep(self.line)
        if isinstance(self.value, dict):
            return {key: item.plain(depth + 1) for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain(depth + 1) for item in self.value]
        return self.typed


def _number(text: str) -> int | float | str:
    if "_" in text or not text.isascii() or (text[-1] in "fFnNyY" and "x" not in text):
        return text  # Python reads more spellings than YAML does
    try:
        if text.startswith(("0o", "0x")):
            return int(text, 0)
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        return text


def compose(text: str) -> Node:
    """The one document in `text`. Offsets in its nodes count from after a byte order mark."""
    text = text.removeprefix(BOM)
    if "\t" in text:  # YAML allows tabs on a line with no content, but this parser does not
        text = re.sub(r"(?m)^[ \t]++(?=#|\r?$)", lambda blanks: " " * len(blanks[0]), text)
    composer = _Composer(text)
    try:
        return composer.document()
    except yaml.MarkedYAMLError as error:
        raise composer.explain(error) from None
    except yaml.reader.ReaderError as error:
        line = composer.text.encode()[: error.position].count(b"\n") + 1
        raise NotYaml(line, "a control character can't be part of the file") from None


class _Composer:
    """Builds from events, so that a limit is met before the work that it guards against."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._next: Any = yaml.CBaseLoader(text.encode(errors="replace")).get_event
        self._anchors: dict[str, tuple[Node, int]] = {}  # each with its length, written out
        self._expansion = 0
        self._open: list[Any] = []

    def document(self) -> Node:
        documents = []
        while type(event := self._next()) is not events.StreamEndEvent:
            if type(event) is events.DocumentStartEvent:
                node = self._node(self._next())
                if node.value != "":
                    documents.append(node)
            if len(documents) > 1:
                raise NotYaml(_line(event), "a second document starts here: remove this `---`")
        if not documents:
            raise NotYaml(1, "the file is empty")
        return documents[0]

    def _node(self, event: Any) -> Node:
        kind = type(event)
        if kind is events.AliasEvent:
            return self._alias(event)
        if event.tag and (kind is not events.ScalarEvent or event.tag not in _STRING_TAGS):
            raise NotYaml(_line(event), "tags are not read: quote a value that starts with `!`")
        before = self._expansion
        is_scalar = kind is events.ScalarEvent
        node = Node(event.value, event, event) if is_scalar else self._collection(event)
        if event.anchor:
            length = node.last.end_mark.index - event.start_mark.index
            self._anchors[event.anchor] = node, length + self._expansion - before
        return node

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            raise NotYaml(_line(event), f"*{event.anchor} names no anchor that ends above it")
        target, length = self._anchors[event.anchor]
        self._expansion += length
        if self._expansion > MAX_EXPANSION:
            raise NotYaml(_line(event), f"aliases expand past {MAX_EXPANSION:,} characters")
        return Node(target.value, event, target.last)

    def _collection(self, opening: Any) -> Node:
        if len(self._open) >= MAX_DEPTH:
            raise _too_deep(_line(opening))
        self._open.append(opening)
        items = []
        while (kind := type(event := self._next())) not in _ENDS:
            is_bare = kind is events.ScalarEvent and not (event.anchor or event.tag)  # nearly all
            items.append(Node(event.value, event, event) if is_bare else self._node(event))
        self._open.pop()
        return Node(
            _entries(items) if kind is events.MappingEndEvent else items, opening, event, items
        )

    def explain(self, error: Any) -> NotYaml:
        """The parser's complaint, in terms of what was typed."""
        at, context = error.problem_mark, error.context_mark
        line, problem = at.line + 1, str(error.problem)
        if "nesting depth" in problem:  # newer parsers look far ahead, and meet their own limit
            return _too_deep(line)
        if "quoted scalar" in (error.context or "") and "unexpected" in problem:
            return NotYaml(context.line + 1, "a quote is not closed on its line")
        for opening in reversed(self._open):
            start = opening.end_mark.index - 1
            rest, bracket = self.text[start:], self.text[start]
            if opening.flow_style and rest.count(bracket) > rest.count(_CLOSERS.get(bracket, "")):
                return NotYaml(_line(opening), f'"{bracket}" is not closed on its line')
        if space := re.search(r"(?m)^[ -]*(\w+:)?\xa0", self.text):
            line = self.text.count("\n", 0, space.end()) + 1
            return NotYaml(line, "a no-break space: type a plain one in its place")
        found = self.text[at.index : at.index + 1]
        if found == "\t" or "tab character" in problem:
            return NotYaml(line, "a tab in the indentation: indent with spaces")
        if "cannot start any token" in problem:
            return NotYaml(line, f'a value that starts with "{found}" needs quotes')
        if "expected ':'" in problem:
            neither = "this line is neither `key: value` nor `- item`, each with its space"
            return NotYaml(context.line + 1, neither)
        before = self.text[at.index - at.column : at.index].rstrip()
        if "block" in (error.context or "") and before.endswith(('"', "'", "]", "}")):
            return NotYaml(line, "text follows a closing quote or bracket: quote the whole value")
        for cue, advice in _ADVICE.items():
            if cue in problem:
                return NotYaml(line, advice)
        return NotYaml(line, problem)


_ADVICE = {
    "mapping values are not allowed": 'a ": " that starts no value: quote the text that holds it, '
    "or check the indentation here and the line above",
    "unknown escape": "an unknown escape in double quotes: double the backslash",
    "sequence entries are not allowed": "a list starts on a line of its own, below its key",
    "expected key": "a key is expected: check the indentation, and the quotes up to here",
    "expected ',' or": 'a "," is expected: add it, or quote a value that holds a bracket or ": "',
    "expected '-'": "a list item is expected: check the indentation, and the quotes up to here",
    "expected <document start>": "this line is indented less than the first",
    "alphabetic or numeric": 'a value that starts with "*" or "&" needs quotes',
}


def _entries(items: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if type(key.value) is not str:
            raise NotYaml(key.line, "a key must be text: quote a value that starts with { or [")
        if key.value in entries:
            first = entries[key.value].line
            raise NotYaml(key.line, f'duplicate key "{key.value}": it is on line {first} too')
        value.key = key
        entries[key.value] = value
    merge = entries.pop("<<", None)
    return _merged(merge) | entries if merge else entries


def _merged(merge: Node) -> dict[str, Node]:
    """The entries that `<<` brings. Of several maps, the first wins."""
    entries: dict[str, Node] = {}
    for source in reversed(merge.value) if isinstance(merge.value, list) else [merge]:
        if not isinstance(source.value, dict):
            raise NotYaml(merge.line, "`<<` takes a map, or a list of maps")
        entries |= source.value
    return entries


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _too_deep(line: int) -> NotYaml:
    return NotYaml(line, f"values are nested more than {MAX_DEPTH} deep")

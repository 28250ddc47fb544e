"""Small changes to YAML text that leave every other character as it was.

Each takes nodes that were composed from the very `text` it is given.
"""

import re

from team.roster.document import Node


def set_value(text: str, entry: Node, key: str, value: str) -> str:
    """Set a key of `entry`. `entry` is a map, and `value` is YAML."""
    if pair := _own_pair(entry, key):
        return text[: _start(pair[1])] + value + text[_end(text, pair[1]) :]
    end = _end(text, entry.parts[-1])
    if entry.is_flow:
        return f"{text[:end]}, {key}: {value}{text[end:]}"
    indent = " " * entry.opening.end_mark.column
    return _add_lines(text, _next_line(text, end), f"{indent}{key}: {value}{_newline(text)}")


def drop_key(text: str, entry: Node, key: str) -> str:
    """Remove a key of `entry`. A comment on its line stays."""
    if not (pair := _own_pair(entry, key)):
        return text
    start, end = _start(pair[0]), _end(text, pair[1])
    return _cut_from_flow(text, start, end) if entry.is_flow else _cut(text, start, end)


def drop_item(text: str, items: Node, item: Node) -> str:
    if items.is_flow:
        return _cut_from_flow(text, _start(item), _end(text, item))
    start, end = _item_lines(text, item)
    before, after = text[:start], text[end:]
    if item is items.parts[-1]:  # the blank line that set it apart goes with it
        before = re.sub(r"(?<=\n)[ \t]*\r?\n\Z", "", before)
        return before + after if text[end - 1] == "\n" else before.rstrip("\r\n")
    is_set_apart = item is items.parts[0] or re.search(r"\n[ \t]*\r?\n\Z", before[-200:])
    return before + (re.sub(r"\A[ \t]*\r?\n", "", after) if is_set_apart else after)


def item_text(text: str, items: Node, item: Node) -> str:
    """An item as `add_item` takes it: whole lines from its dash, unindented, or a flow value."""
    if items.is_flow:
        return text[_start(item) : _end(text, item)]
    start, end = _item_lines(text, item)
    indent = _indent_at(text, start)
    lines = text[start:end].splitlines()
    return "\n".join(re.sub(rf"\A {{0,{indent}}}", "", line) for line in lines)


def add_item(text: str, items: Node, index: int, item: str) -> str:
    """Make `item` the list's entry number `index`, counted from 0."""
    neighbour = items.parts[max(index - 1, 0)]
    if items.is_flow:
        start, end = _start(neighbour), _end(text, neighbour)
        lead = text[_line_start(text, start) : start]
        comma = ", " if lead.strip() else f",{_newline(text)}{lead}"
        if index == 0:
            return text[:start] + item + comma + text[start:]
        return text[:end] + comma + item + text[end:]
    start, end = _item_lines(text, neighbour)
    indent, newline = " " * _indent_at(text, start), _newline(text)
    lines = (item if item.startswith("-") else f"- {item}").splitlines()
    block = "".join(indent + line + newline if line else newline for line in lines)
    are_set_apart = re.search(r"\n\r?\n *-", text[_start(items) : _end(text, items)])
    gap = newline if are_set_apart else ""
    if index == 0:
        return _add_lines(text, start, block + gap)
    return _add_lines(text, end, gap + block)


def _own_pair(entry: Node, key: str) -> tuple[Node, Node] | None:
    """Not one that was merged in from elsewhere."""
    pairs = zip(entry.parts[::2], entry.parts[1::2], strict=True)
    return next((pair for pair in pairs if pair[0].value == key), None)


def _start(node: Node) -> int:
    return int(node.opening.start_mark.index)


def _end(text: str, node: Node) -> int:
    """After its last character. The parser's own mark for a block lies past any comments."""
    if node.parts and not node.is_flow:
        return _end(text, node.parts[-1])
    event = node.last if node.is_flow else node.opening
    return len(text[: event.end_mark.index].rstrip())


def _item_lines(text: str, item: Node) -> tuple[int, int]:
    start = _line_start(text, _start(item))
    while start and not text.startswith("-", start + _indent_at(text, start)):
        start = _line_start(text, start - 1)
    return start, _next_line(text, _end(text, item))


def _cut(text: str, start: int, end: int) -> str:
    """With its line, if nothing else is on it."""
    first, last = _line_start(text, start), _next_line(text, end)
    if (text[first:start] + text[end:last]).strip():
        return text[:start] + text[end:].lstrip(" ")
    return text[:first] + text[last:] if text[last - 1] == "\n" else text[:first].rstrip("\r\n")


def _cut_from_flow(text: str, start: int, end: int) -> str:
    if comma := re.match(r"\s*,", text[end:]):
        return _cut(text, start, end + comma.end())
    before = text[:start].rstrip()
    if before.endswith(",") and "#" not in before[_line_start(text, len(before)) :]:
        return before[:-1] + text[end:]
    return _cut(text, start, end)


def _add_lines(text: str, at: int, lines: str) -> str:
    if at and text[at - 1] != "\n":  # the file's last line has no ending, and keeps none
        return text + _newline(text) + lines.rstrip("\r\n")
    return text[:at] + lines + text[at:]


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _next_line(text: str, index: int) -> int:
    return text.find("\n", index) + 1 or len(text)


def _indent_at(text: str, start: int) -> int:
    line = text[start : _next_line(text, start)]
    return len(line) - len(line.lstrip(" "))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"

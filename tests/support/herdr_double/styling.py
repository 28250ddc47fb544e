"""herdr redraws a styled read from its cells: each run opens with a reset, colours are indexed."""

import re

_SGR = re.compile(r"\x1b\[([\d;:]*)m")
_CODE = re.compile(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+")
_CLEARS = {"22": "12", "23": "3", "24": "4", "25": "5", "27": "7", "28": "8", "29": "9"}


def redraw(rows):
    """tmux's styled rows, as herdr would give them."""
    style, drawn = {}, []
    for row in rows:
        runs = []
        for index, piece in enumerate(_SGR.split(row)):
            if index % 2:
                for code in _CODE.findall(piece) or ["0"]:
                    _apply(style, code)
            elif piece:
                opening = "".join(f"\x1b[{code}m" for code in style.values())
                runs.append(f"\x1b[0m{opening}{piece}\x1b[0m" if opening else piece)
        drawn.append("".join(runs).replace("\x1b[0m\x1b[0m", "\x1b[0m").rstrip(" "))
    return "\r\n".join(drawn).rstrip("\r\n")


def _apply(style, code):
    if basic := re.fullmatch(r"(3|4|9|10)([0-7])", code):
        layer, offset = {"3": (38, 0), "4": (48, 0), "9": (38, 8), "10": (48, 8)}[basic[1]]
        code = f"{layer};5;{offset + int(basic[2])}"
    if code == "0":
        style.clear()
    elif code in ("39", "49", "59"):
        style.pop(f"{code[0]}8", None)
    elif code in _CLEARS:
        for attribute in _CLEARS[code]:
            style.pop(attribute, None)
    else:
        style[re.split("[;:]", code)[0]] = code

"""Names a task after its title, in letters that suit a branch and a folder."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

_NAME_LENGTH = 40


def names_for(title: str) -> Iterator[str]:
    """`Fix the café's login` gives `fix-the-cafes-login`, then that with `-2` and so on."""
    words = re.split(r"[\s_]|[^\w'\u2019]", unicodedata.normalize("NFKC", title).casefold())
    plain = (re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", word)) for word in words)
    name = "-".join(filter(None, plain)) or "task"
    if len(name) > _NAME_LENGTH:
        name = name[: _NAME_LENGTH + 1].rsplit("-", 1)[0][:_NAME_LENGTH]
    yield name
    yield from (f"{name}-{number}" for number in count(2))

"""Keep credentials out of a file that is shown, copied and signed. No message repeats one."""

import math
import re
from collections import Counter

SHORTEST = 19  # no token has fewer characters
SHORTEST_RANDOM = 32
_PREFIXES = (
    *("sk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"),
    *("xoxb-", "xoxp-", "xoxa-", "xoxs-", "AKIA", "ASIA", "AIza"),
    *("lin_api_", "npm_", "shpat_", "dckr_pat_"),
)
_BLANKS = str.maketrans("\"'=,;", "     ")


def credential_in(text: str) -> str | None:
    """What kind of credential `text` plainly holds."""
    if "PRIVATE KEY" in text and re.search(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY", text):
        return "a private key"
    if "://" in text and re.search(r"\w://[^\s/:@]+:[^\s/@]+@", text):
        return "a URL with a password"
    if len(text) < SHORTEST:
        return None
    for word in _words(text):
        if word.startswith(_PREFIXES):
            prefix = next(filter(word.startswith, _PREFIXES))
            if len(word) - len(prefix) >= 16:
                return f"a token ({prefix}…)"
    return None


def looks_random(text: str) -> bool:
    return any(
        word[0] != "/" and re.fullmatch(r"[A-Za-z0-9+/_-]+", word) and _entropy(word) > 4
        for word in _words(text)
        if len(word) >= SHORTEST_RANDOM
    )


def _words(text: str) -> list[str]:
    return text.translate(_BLANKS).split()


def _entropy(word: str) -> float:
    shares = (count / len(word) for count in Counter(word).values())
    return -sum(share * math.log2(share) for share in shares)


def fault_of(text: str) -> str | None:
    """Why the team file may not hold this text."""
    found = credential_in(text)
    return found and f"holds a secret, {found}: keep it in a variable, and name that under `env`"

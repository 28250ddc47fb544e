"""The moment that a `--since` names."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from team import clock
from team.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)([smhdw])"
_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse(words: str) -> float:
    """Seconds since the epoch. A day or a time that names no zone is in the local one."""
    now = clock.now()
    with suppress(ValueError, OverflowError, OSError):
        if (moment := _moment(words.strip(), now)) > now:
            raise UsageError(f'--since "{words}" is in the future')
        return max(moment, 0)
    forms = "a span such as 90m, 8h or 2d; today or yesterday; 22:00; or 2026-10-04[T22:00]"
    raise UsageError(f'--since is {forms}, not "{words}"')


def _moment(words: str, now: float) -> float:
    local = datetime.fromtimestamp(now)
    if re.fullmatch(f"(?:{_PART})+", words):
        return now - sum(float(n) * _SECONDS[unit] for n, unit in re.findall(_PART, words))
    if (days := _DAYS_BACK.get(words.lower())) is not None:
        return (datetime.combine(local, time()) - timedelta(days)).timestamp()
    if re.fullmatch(r"\d\d?:\d\d", words):  # the last time that the clock showed it
        moment = datetime.combine(local, time.fromisoformat(words.zfill(5)))
        return (moment - timedelta(moment > local)).timestamp()
    return datetime.fromisoformat(words).timestamp()

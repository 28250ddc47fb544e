"""The moment that a `--since` names."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from team import clock
from team.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
# A lone M may be meant as months.
_UNIT = "m|(?i:s|sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|d|days?|w|weeks?)"
_PART = rf"(\d{{1,9}}(?:\.\d{{1,9}})?) ?({_UNIT}) ?"
_DAYS_BACK = {"today": 0, "yesterday": 1}
_CLOCK_FORMS = ("%H:%M", "%H:%M:%S", "%I%p", "%I %p", "%I:%M%p", "%I:%M %p")


def parse(words: str) -> float:
    """Seconds since the epoch. A day or a time that names no zone is in the local one."""
    now = clock.now()
    with suppress(ValueError, OverflowError, OSError):
        if (moment := _moment(" ".join(words.split()), now)) > now:
            raise UsageError(f'--since "{words}" is in the future')
        return max(moment, 0)
    forms = "a span such as 90m, 8h or 2d; today or yesterday; 22:00; or 2026-10-04[T22:00]"
    raise UsageError(f'--since is {forms}, not "{words}"')


def _moment(words: str, now: float) -> float:
    local = datetime.fromtimestamp(now)
    if re.fullmatch(f"(?:{_PART})+(?:ago)?", words):
        parts = re.findall(_PART, words)
        return now - sum(float(n) * _SECONDS[unit[0].lower()] for n, unit in parts)
    if (days := _DAYS_BACK.get(words.lower())) is not None:
        return (datetime.combine(local, time()) - timedelta(days)).timestamp()
    for form in _CLOCK_FORMS:  # the last time that the clock showed it
        with suppress(ValueError):
            moment = datetime.combine(local, datetime.strptime(words, form).time())
            return (moment - timedelta(moment > local)).timestamp()
    return datetime.fromisoformat(words).timestamp()

"""The range of `--timeout`, for each verb that takes one."""

from team.errors import UsageError

MOST_SECONDS = 24 * 3600


def check(seconds: float | None, *, least: int = 1) -> None:
    if seconds is not None and not least <= seconds <= MOST_SECONDS:
        raise UsageError(f"--timeout is from {least} to {MOST_SECONDS} seconds")

"""Codex's tokens, from its rollouts. It gives no cost."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from team.agents import records
from team.agents.meter import Meter, denial
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import Spend

_ID_LENGTH = 36
_HEAD_BYTES = 1000  # a rollout begins with its own id and its first ancestor's
_OPENING_SECONDS = 60  # by which that line may trail the file's creation


class CodexMeter(Meter):
    """`token_count` events repeat, and forks replay them, so only the requests' own rows count."""

    mark = b'"token_usage_record"'

    def files(self, setup: Setup, said: Signals, since: float) -> Iterator[Path]:
        """A subagent has a rollout like any other, in the folder of the day that it began."""
        yield from records.followed(said)
        ours = [file.stem[-_ID_LENGTH:].encode() for file in records.followed(said)]
        days = Path(setup.config_folder).glob("sessions/*/*/*") if ours else ()
        for day in (day for day in days if day.stat().st_mtime > since - _OPENING_SECONDS):
            for path in day.glob("rollout-*.jsonl"):
                head = _head_of(path, since - _OPENING_SECONDS)
                if any(b'"session_id":"%s"' % conversation in head for conversation in ours):
                    yield path

    def spend_in(self, row: Row) -> Spend:
        request, usage = row["payload"], row["payload"]["usage"]
        read, written = usage["cached_input_tokens"], usage.get("cache_write_input_tokens") or 0
        return Spend(
            request.get("response_id") or f"{request['thread_id']} {row['timestamp']}",
            records.time_of(row),
            request["model"],
            max(0, usage["input_tokens"] - read - written),
            usage["output_tokens"],  # with the reasoning
            read,
            written,
        )

    def halt(self, reason: str) -> Row:
        """None of its hooks can end a turn."""
        return denial(reason)


def _head_of(rollout: Path, changed_since: float) -> bytes:
    with suppress(OSError):
        if rollout.stat().st_mtime > changed_since:
            with rollout.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return b""


METER: Meter = CodexMeter()

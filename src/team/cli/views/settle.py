from collections.abc import Iterator

from team.commands.settle import Settled


def text(result: Settled) -> Iterator[str]:
    yield from (f"what was damaged is kept as {path}" for path in result.set_aside)
    yield from (f"ended pid {pid}" for pid in result.ended_pids)
    new_chain = "; a new chain has begun" if result.remedy == "new-chain" else ""
    yield f"settled {result.classification} {result.subject_id}{new_chain}"

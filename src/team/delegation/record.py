"""What a run leaves behind: ledger facts, a manifest, a result and a receipt.

None of them holds the prompt, the answer, a variable, or the launch line, which may set a secret.
"""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from team.delegation.process import RunEnding
from team.host import connect
from team.host.protocol import Process, stamps
from team.roster.model import Seat
from team.screens.profile import Profile
from team.store import ledger
from team.store.facts import DelegationFact
from team.store.files import write_atomic
from team.store.paths import Place
from team.text import timestamp


class Delegation(NamedTuple):
    """One delegated run."""

    place: Place
    id: str
    session: str
    like: Seat
    profile: Profile
    caller: str
    task: str | None

    @property
    def folder(self) -> Path:
        return self.place.data_store() / "runs" / self.id


def under_way(place: Place, session: str) -> list[str]:
    """The seat that each running delegation is like."""
    if not (runs := [run for run in ledger.open_runs(place) if run.session == session]):
        return []
    census = connect.this_machine().census()
    return [run.seat for run in runs if census.still_runs(run.writer, run.at)]


def intend(run: Delegation) -> None:
    fact = DelegationFact("intent", run.id, run.session, run.like.name, run.like.cli)
    ledger.append(run.place, [fact])


def started(run: Delegation, process: Process) -> None:
    ledger.append(run.place, [DelegationFact("started", run.id, processes=stamps([process]))])


def never_started(run: Delegation) -> None:
    ledger.append(run.place, [DelegationFact("failed", run.id)])


def ended(run: Delegation, ending: RunEnding) -> None:
    """Record the run's end. The receipt comes first, so that no claim is ever without one."""
    result = {"run_id": run.id, "status": ending.status, "exit_code": ending.exit_code}
    for name, artifact in (
        ("receipt", _receipt(run, ending)),
        ("result", result),
        ("manifest", _manifest(run, ending)),
    ):
        write_atomic(run.folder / f"{name}.json", json.dumps(artifact, indent=2) + "\n")
    fact = DelegationFact("done", run.id, status=ending.status, processes=stamps(ending.survivors))
    ledger.append(run.place, [fact])


def _manifest(run: Delegation, ending: RunEnding) -> dict[str, object]:
    return {
        "execution_id": run.id,
        "disposition": "ran-as-requested" if ending.status == "success" else "unproven",
        "at": timestamp(),
        "session": run.session,
        "like": run.like.name,
        "caller": run.caller,
        "worktree": run.task,
    }


def _receipt(run: Delegation, ending: RunEnding) -> dict[str, object]:
    argv = [run.profile.binary, *run.profile.launch["headless"].arguments]
    return {
        "schema": "bridge_receipt.v1",
        "receipt_emitter": "team",
        "run_id": run.id,
        "engine_id": run.like.cli,
        "variant": run.like.display,
        "transport": "cli",
        "wall_time_s": round(ending.seconds, 3),
        "bytes_produced": len(ending.output),
        "runner": {"pid": ending.pid, "argv": argv, "exit_code": ending.exit_code},
        "output_attestation": {
            "schema": "output_attestation.v1",
            "artifact": "stdout",
            "bytes": len(ending.output),
            "sha256": hashlib.sha256(ending.output).hexdigest(),
            "empty": not ending.output,
        },
    }

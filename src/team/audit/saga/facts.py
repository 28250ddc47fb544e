"""The hash-chained run facts, folded as they stream past into the little that the rules need."""

from collections.abc import Iterator
from pathlib import Path

from team.audit.canon import Record, digest_of
from team.audit.repo import Repo
from team.audit.scan import Collected, Scan
from team.audit.strict import Ledger, has_folder

Position = tuple[str, str, int]  # dispatch, unit and attempt

_SITES = ("outcome", "team-execution", "workflow")


class RunFacts:
    """What the rules need to know of the run facts."""

    def __init__(self) -> None:
        self.manifests: dict[str, frozenset[tuple[str, str]]] = {}  # units with idempotency keys
        self.spawns: dict[Position, str] = {}  # with idempotency keys, in ledger order
        self.unsettled: set[Position] = set()
        self.unsupported: list[str] = []  # dispatches whose manifest names an unknown site
        self.contradictions: list[tuple[Position, str]] = []
        self.teardowns: dict[str, tuple[str, str]] = {}  # by action: the lease and the team run
        self.dispositions: dict[str, str] = {}  # by action
        self._delivered_unspawned: set[Position] = set()

    def add_manifest(self, fact: Record) -> None:
        dispatch = str(fact.get("dispatch_id"))
        if fact.get("site") not in _SITES:
            self.unsupported.append(dispatch)
            return
        self.manifests[dispatch] = frozenset(
            (str(unit.get("unit_id")), str(unit.get("idempotency_key")))
            for unit in fact["units"]
            if isinstance(unit, dict)
        )

    def add_step(self, fact: Record) -> None:
        position = str(fact.get("dispatch_id")), str(fact.get("unit_id")), fact["attempt"]
        match fact["event"], position in self.spawns:
            case "spawn", False:
                self.spawns[position] = str(fact.get("idempotency_key"))
                if position not in self._delivered_unspawned:
                    self.unsettled.add(position)
            case "spawn", True:
                self.contradictions.append((position, "a second spawn"))
            case "settle", False:
                self.contradictions.append((position, "a settle with no spawn before it"))
            case "late-delivery", False:
                self._delivered_unspawned.add(position)
            case _:
                self.unsettled.discard(position)


def path_in(repo: Repo) -> Path:
    return repo.common / "saga-run-facts/run-facts.jsonl"


def collect_facts(scan: Scan, repo: Repo) -> Collected[RunFacts]:
    path, facts = path_in(repo), RunFacts()
    subject = repo.show(path)
    if not has_folder(path.parent, subject):
        return Collected(facts)
    ledger = Ledger(scan, path, subject, classification="chain-broken")
    if not ledger.exists:
        return Collected(facts)
    for fact in _verified(ledger):
        match fact.get("kind"), fact.get("event"):
            case "dispatch-settlement", "manifest":
                if not isinstance(fact.get("units"), list):
                    raise ledger.fault("schema-skew", "units is not an array")
                facts.add_manifest(fact)
            case "dispatch-settlement", "spawn" | "settle" | "late-delivery":
                if type(fact.get("attempt")) is not int:
                    raise ledger.fault("schema-skew", "attempt is not an integer")
                facts.add_step(fact)
            case "teardown", "resource-attempt":
                target = str(fact.get("resource_id")), str(fact.get("team_run_id"))
                facts.teardowns[str(fact.get("action_key"))] = target
            case "teardown", "resource-result":
                facts.dispositions[str(fact.get("action_key"))] = str(fact.get("disposition"))
    return Collected(facts, ledger.sha.hexdigest(), ledger.count, "verified-prefix")


def _verified(ledger: Ledger) -> Iterator[Record]:
    head = ""
    for fact in ledger:
        claimed = fact.pop("this_hash", None)
        if claimed != digest_of(fact):
            raise ledger.fault("chain-broken", "this_hash is not the record's hash")
        if fact.get("prev_hash") != head:
            raise ledger.fault("chain-broken", "prev_hash is not the hash before it")
        if fact.get("schema") != "run_fact.v1":
            raise ledger.fault("schema-skew", "schema is not run_fact.v1")
        head = claimed
        yield fact

"""The rules for `unledgered-spawn`: every spawn needs a fact, and every fact needs a witness."""

from string import digits
from typing import NamedTuple

from team.audit.saga.facts import Position, RunFacts
from team.audit.saga.leases import NO_REGISTRY, Registry
from team.audit.saga.outcomes import Commits
from team.audit.scan import UNLEDGERED, BadEvidence, Scan
from team.audit.strict import is_safe_name

ADVICE = "/delegation-audit"


class AgentLease(NamedTuple):
    """A lease on one agent."""

    name: str
    logical_id: str
    unit: str
    tag: str  # a dispatch's id, or something that ends in an attempt's number


def check_spawns(
    scan: Scan, facts: RunFacts | None, commits: Commits | None, registry: Registry | None
) -> None:
    agents = _agent_leases(scan, registry or NO_REGISTRY)
    if facts is None:
        return
    all_witnesses_heard = commits is not None and registry is not None
    commits = commits or {}

    def find(classification: str, position: Position, *evidence: str) -> None:
        scan.find(UNLEDGERED, classification, _format(position), ADVICE, *evidence)

    def contradict(position: Position, cause: str) -> None:
        scan.reject(BadEvidence("contradictory-identity", _format(position), f"run-facts: {cause}"))

    for dispatch in facts.unsupported:
        scan.reject(BadEvidence("unsupported-site", dispatch, "run-facts: an unknown site"))
    for position, cause in facts.contradictions:
        contradict(position, cause)
    leased = _match_leases(scan, facts, agents)
    for position, outcome in commits.items():
        if position not in facts.spawns:
            find("observed-without-spawn-fact", position, _commit(outcome), "run-facts: no spawn")
    for position, key in facts.spawns.items():
        if (position[1], key) not in facts.manifests.get(position[0], ()):
            contradict(position, "a spawn that no manifest declares")
        elif position in facts.unsettled:
            witness = _commit(commits[position]) if position in commits else leased.get(position)
            if witness:
                find("unsettled-spawn", position, witness, "run-facts: a spawn with no settle")
            elif all_witnesses_heard:
                find("phantom-spawn-fact", position, "run-facts: a spawn that nothing else saw")


def _format(position: Position) -> str:
    return ":".join(map(str, position))


def _commit(outcome: str) -> str:
    return f"outcome-dispatch-events: committed in {outcome}"


def _agent_leases(scan: Scan, registry: Registry) -> list[AgentLease]:
    agents, unknown = [], 0
    for name, resource in registry.resources("agent"):
        if not isinstance(logical_id := resource.get("logical_unit_id"), str):
            continue
        match logical_id.split(":"):
            case ["outcome", outcome, unit, *tag] if (
                tag and is_safe_name(outcome) and is_safe_name(unit)
            ):
                agents.append(AgentLease(name, logical_id, unit, ":".join(tag)))
            case ["outcome-dispatch", *_, unit, number] if number.isascii() and number.isdigit():
                agents.append(AgentLease(name, logical_id, unit, logical_id))
            case _ if logical_id.startswith("outcome"):
                unknown += 1
    if unknown:
        scan.warnings.append(f"lease-registry: {unknown} outcome lease(s) of an unknown form")
    return agents


def _match_leases(scan: Scan, facts: RunFacts, agents: list[AgentLease]) -> dict[Position, str]:
    """The positions that leases witness. A lease that matches none is a finding."""
    units = {agent.unit for agent in agents}
    by_dispatch: dict[tuple[str, str], tuple[int, Position]] = {}
    by_attempt: dict[tuple[str, str], tuple[int, Position]] = {}
    for order, position in enumerate(facts.spawns):
        dispatch, unit, attempt = position
        if unit in units:
            by_dispatch.setdefault((unit, dispatch), (order, position))
            by_attempt.setdefault((unit, str(attempt)), (order, position))
    leased = {}
    for name, logical_id, unit, tag in agents:
        number = tag.removeprefix(tag.rstrip(digits))
        matches = by_dispatch.get((unit, tag)), by_attempt.get((unit, number))
        witness = f"lease-registry: agent lease {name}"
        if first := min(filter(None, matches), default=None):
            leased[first[1]] = witness
        else:
            evidence = (witness, "run-facts: no spawn")
            scan.find(UNLEDGERED, "lease-without-spawn-fact", logical_id, ADVICE, *evidence)
    return leased

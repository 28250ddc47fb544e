"""Findings on each cluster: kubectl, the context, the rights, and the pod that would be made."""

from collections.abc import Iterator
from functools import partial

from team.doctor.finding import DoctorFinding, miss, note, ok, warn
from team.host import connect
from team.host.multiplexer import Unreachable
from team.host.pods.kubectl import Declined
from team.host.pods.pool import Pool
from team.host.shell import find_program
from team.project import Project
from team.scheduler import concurrently

# Newer versions of kubectl open a stream with `get`, and older ones with `create`.
_NEEDED = (
    *(("create", "pods"), ("delete", "pods"), ("get", "pods"), ("list", "pods")),
    *(("create", "pods/exec"), ("get", "pods/exec")),
)
_HELPFUL = "list", "events"


def findings(project: Project) -> list[DoctorFinding]:
    pools = connect.pools(project.team.hosts, project.place, project.session)
    if pools and find_program("kubectl") is None:
        return [miss("install `kubectl`: it is not on the PATH", blocks=False)]
    found = concurrently([partial(_of_cluster, pool) for pool in pools.values()])
    pairs = zip(pools, found, strict=True)
    return [it._replace(text=f"{name}: {it.text}") for name, each in pairs for it in each]


def _of_cluster(pool: Pool) -> list[DoctorFinding]:
    try:
        return list(_checks(pool))
    except Declined as error:
        return [miss(f"the cluster would refuse a seat's pod: {error.message}", blocks=False)]
    except Unreachable as error:
        return [miss(error.message, blocks=False)]


def _checks(pool: Pool) -> Iterator[DoctorFinding]:
    cluster, kubectl = pool.cluster, pool.kubectl
    if cluster.context not in kubectl.contexts():
        problem = f'kubectl has no context "{cluster.context}"'
        yield miss(f"{problem}: `kubectl config get-contexts` lists them", blocks=False)
        return
    rights = [*_NEEDED, _HELPFUL]
    answers = concurrently([partial(kubectl.may, *right) for right in rights])
    lacking = [right for right, is_given in zip(rights, answers, strict=True) if not is_given]
    where = f"in the namespace {cluster.namespace} of {cluster.context}"
    if needed := ", ".join(" ".join(right) for right in lacking if right in _NEEDED):
        yield miss(f"you may not {needed} {where}: ask for these rights", blocks=False)
        return
    pool.try_creating()
    yield ok(f"you may run seats {where}")
    if lacking:
        yield warn("you may not list events, so a pod that waits for a volume can't say so")
    yield note(f"the image {cluster.image} and its CLIs are first tried at a launch")

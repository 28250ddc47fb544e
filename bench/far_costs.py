"""What one more far host costs the owner, on a real sshd and a real Kubernetes.

Run `python -m bench.far_costs`, after `scripts/setup-sshd` and `scripts/setup-cluster`. It compares
an idle watch that has only a local seat with one that also has a few hosts of one kind.
"""

import os
import resource
import statistics
import time
from contextlib import closing

import psutil

from team.host import connect
from team.host.address import Kubernetes
from team.host.far import values
from team.host.far.wire import Frame, FrameKind
from team.host.protocol import Observation, Target
from team.store.paths import Place
from tests.support.cluster import Cluster, Namespace
from tests.support.sandbox import Sandbox, practice_seat
from tests.support.ssh_lab import SshLab

HOSTS = 3
SETTLING_SECONDS, IDLE_SECONDS = 10, 40
SEATS = [f"far-{number}" for number in range(HOSTS)]


def idle_costs(box: Sandbox) -> dict[str, float]:
    """Those of the watch, and of all the programs that carry its channels."""
    time.sleep(SETTLING_SECONDS)
    watch = psutil.Process(box.state["sessions"]["beacon"]["watch"]["pid"])
    watch = max([watch, *watch.children()], key=lambda it: ("python" in it.exe(), it.num_threads()))
    carriers = [it for it in watch.children(recursive=True) if it.name() in ("ssh", "kubectl")]
    groups = {"watch": [watch], "carriers": carriers}

    def cpu_of(group: list[psutil.Process]) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in group)

    before = {name: cpu_of(group) for name, group in groups.items()}
    time.sleep(IDLE_SECONDS)
    costs = {"watch: open files": watch.num_fds(), "watch: threads": watch.num_threads()}
    for name, group in groups.items():
        costs[f"{name}: % of a core"] = 100 * (cpu_of(group) - before[name]) / IDLE_SECONDS
        costs[f"{name}: own MB"] = sum(each.memory_full_info().uss for each in group) / 1e6
    return costs


def report(kind: str, costs: dict[str, float], alone: dict[str, float]) -> None:
    for name, figure in costs.items():
        print(f"{kind}, for each host, {name}: {(figure - alone[name]) / HOSTS:.2f}", flush=True)


def pod_costs(box: Sandbox, cluster: Kubernetes) -> None:
    os.environ.update(box.env)
    place, addresses = Place(box.root, box.file), {"pool": cluster}
    record = box.record(SEATS[0])
    host = connect.reach(record["host"], place, "beacon", addresses=addresses)
    seen = values.dump(host.observe([Target(record["pane"], record["launch"])], True), Observation)
    print(f"an observation: {len(seen)} bytes, sent as {Frame.of(FrameKind.CLOSE, seen).size}")

    (pool,) = connect.pools(addresses, place, "beacon").values()
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    pool.pods(0)
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"a listing of {HOSTS} pods: {1000 * spent:.0f} ms of CPU")

    starts = []
    for number in range(HOSTS):
        began = time.monotonic()
        connect.reach(f"pool/new-{number}", place, "beacon", addresses=addresses).mux.start({})
        starts.append(time.monotonic() - began)
    load = os.getloadavg()[0]
    print(f"from no pod to tmux in it: {statistics.median(starts):.1f} s, at a load of {load:.0f}")


def main() -> None:
    with closing(Sandbox()) as box:
        box.up("lead")
        alone = idle_costs(box)
    with closing(Sandbox()) as box, closing(SshLab(box)) as lab:
        seats = [practice_seat(name, host=lab.add(name).name) for name in SEATS]
        box.up("lead", *seats, hosts=lab.declared)
        report("ssh", idle_costs(box), alone)
    with (
        closing(Cluster()) as cluster,
        closing(Sandbox()) as box,
        closing(Namespace(cluster, box)) as namespace,
    ):
        seats = [practice_seat(name, host="pool") for name in SEATS]
        box.up("lead", *seats, hosts={"pool": namespace.host()})
        report("kubectl", idle_costs(box), alone)
        pod_costs(box, Kubernetes(**namespace.host()["kubernetes"]))


if __name__ == "__main__":
    main()

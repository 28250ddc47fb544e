"""The `hosts` section, and where it puts each seat."""

import pytest

from team.approvals import changes
from team.host.address import Kubernetes, Ssh
from team.roster.load import parse
from tests.support.teams import place, problems_in

FILE = """\
format: 2
hosts:
  big: {ssh: dev@big.example}
  pool:
    kubernetes: {image: example/agents:1, cpu: 2, memory: 4Gi, pod: {priority: 3},
      context: work, namespace: agents}
seats:
  - {name: lead, cli: claude-code}
  - {name: far, cli: codex, host: big, count: 2}
  - {name: pod, cli: codex, host: pool, count: 2, mode: task}
"""


def test_seats_share_a_machine_and_each_has_its_own_pod():
    team = parse(FILE, place())
    cluster = Kubernetes(
        "example/agents:1", "work", "agents", cpu="2", memory="4Gi", pod={"priority": 3}
    )
    assert team.hosts == {"big": Ssh("dev@big.example"), "pool": cluster}
    hosts = [seat.host for seat in team.seats.values()]
    assert hosts == [None, "big", "big", "pool/pod", "pool/pod-2"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("host: big", "host: bgi", 'host "bgi" is not in hosts'),
        ("{ssh: dev@big.example}", "{}", "takes either ssh or kubernetes"),
        ("{ssh: dev@big.example}", "{ssh: a, kubernetes: {image: b}}", "either ssh or kubernetes"),
        ("dev@big.example", "-oProxyCommand=x", "must be what `ssh` takes"),
        ("dev@big.example", "big -p 22", "must be what `ssh` takes"),
        ("image: example/agents:1, ", "", "image is required"),
        ("4Gi", "4GB", "a size such as 4Gi"),
        ("{priority: 3}", "[3]", "pod must be a map"),
        ("3}", "ghp_" + "a1B2" * 9 + "}", "holds a secret"),
        ("  big:", "  a/b: {ssh: a}\n  big:", "a name in hosts must be"),
    ],
)
def test_a_mistake_is_named(old, new, words):
    assert words in str(problems_in(FILE.replace(old, new)))


def test_no_address_is_in_force_before_it_is_approved():
    approved, moved = parse(FILE, place()), parse(FILE.replace("dev@", "root@"), place())
    assert changes.differences(moved, approved) == ["`hosts` changed"]
    assert changes.in_force(moved, approved).hosts == approved.hosts
    assert changes.in_force(approved, None).hosts == {}

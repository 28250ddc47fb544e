"""Seats in the pods of a real Kubernetes, whose owner has only the rights that the manual names."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import model_stand_in
from tests.support.clis import FAKE_KEY, PACKAGES
from tests.support.cluster import Namespace, from_node, image, mounting
from tests.support.real_clis import Rig, real_seat
from tests.support.sandbox import practice_seat, wait_for
from tests.support.tasks import TASK_TEAM

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

CLONE = "/team/home/.local/state/team/clones/beacon"
LEAD = practice_seat("lead", mode="shared")
ADA = practice_seat("ada", host="pool")
CODEX_SETTINGS = """\
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.stand-in]
name = "stand-in"
base_url = "http://127.0.0.1:{port}/v1"
wire_api = "responses"
env_key = "MODEL_KEY"
[projects."{clone}"]
trust_level = "trusted"
"""


@pytest.fixture
def namespace(cluster, box):
    with closing(Namespace(cluster, box)) as made:
        yield made


def logged(box, text, seconds=180):
    try:
        wait_for(lambda: text in box.log, seconds)
    except AssertionError:
        pytest.fail(f"the log lacks {text!r}:\n{box.log}")


def assert_nothing_is_left(box, namespace, *flags):
    assert (down := box.team("down", *flags)).code == 0, down.session
    assert not namespace.pods()
    assert (audit := box.team("audit")).code == 0, audit.session


@pytest.mark.real_cli
def test_codex_in_a_pod_takes_a_task_that_lands(cluster):
    command = [*cluster.enter, sys.executable, model_stand_in.__file__]
    (codex,) = PACKAGES.glob("node_modules/@openai/codex-linux-*/vendor/*")
    with (
        closing(Rig()) as rig,
        closing(Namespace(cluster, rig)) as namespace,
        subprocess.Popen([*command, rig.base], stdout=subprocess.PIPE) as model,
    ):
        try:
            settings = CODEX_SETTINGS.format(port=int(model.stdout.readline()), clone=CLONE)
            namespace.make("ConfigMap", "codex", data={"config.toml": settings})
            namespace.make("Secret", "keys", stringData={"MODEL_KEY": FAKE_KEY})
            mounts = mounting(
                (from_node(codex.resolve()), "/usr/local"),
                ({"configMap": {"name": "codex"}}, f"{image.HOME}/.codex"),
            )
            # The node's network has only loopback, with the model on it.
            pool = namespace.host(secrets=["keys"], pod=mounts | {"hostNetwork": True})
            orders = ["run in the sandbox `hostname -s > greeting; echo $HOME >> greeting`"]
            rig.teach(("Your task is greet", "", [*orders, "call task_done {}"]))
            bob = real_seat("bob", "codex", host="pool", mode="task", count=50)
            landing = {"check": ["test -f greeting"], "review": "none"}
            rig.up(LEAD, bob, hosts={"pool": pool}, landing=landing, **TASK_TEAM)
            assert not namespace.pods()

            rig.team("task", "add", "Greet")

            logged(rig, "greet: landed as", 400)
            assert rig.git("show", "main:greeting") == "node\n/team/home\n"
            wait_for(lambda: not namespace.pods(), 120)
            assert_nothing_is_left(rig, namespace, "--wait")
        finally:
            model.kill()


def test_a_pod_holds_no_token_and_no_env_value_and_gets_its_secrets(box, namespace):
    namespace.make("Secret", "keys", stringData={"MODEL_KEY": "medlar"})
    namespace.kubectl("create", "service", "clusterip", "db", "--tcp=5432")
    box.env["WORD"] = "quince"
    ada = ADA | {"launch": 'env > "$HOME/seen"; team-practice', "env": ["WORD"]}
    box.declare(LEAD, ada, hosts={"pool": namespace.host(secrets=["keys"])})
    assert "pool: you may run seats in the namespace" in box.team("doctor").out
    assert not namespace.pods()
    box.up()

    seen = namespace.run("ada", "cat /team/home/seen").splitlines()
    assert {"WORD=quince", "MODEL_KEY=medlar"} <= set(seen)
    assert not [line for line in seen if line.startswith("DB_")]
    assert namespace.run("ada", "find / -name serviceaccount 2>/dev/null; true") == ""
    arguments = [process.cmdline() for process in box.processes()]
    assert "quince" not in json.dumps([namespace.pods(), arguments, namespace.run("ada", "ps ww")])
    assert (sent := box.team("send", "ada", "--wait", "hello")).code == 0, sent.session
    uid = namespace.pods()[0]["metadata"]["uid"]
    assert box.team("restart", "ada").code == 0
    assert namespace.pods()[0]["metadata"]["uid"] == uid
    assert_nothing_is_left(box, namespace)


def test_each_obstacle_to_a_start_is_named(box, namespace):
    no_volume = mounting(({"secret": {"secretName": "files"}}, "/files"))
    obstacles = {
        "large": ({"cpu": 999}, "its pod is pending: 0/1 nodes are available: 1 Insufficient cpu"),
        "unpulled": ({"image": "127.0.0.1:1/none:1"}, "its image can't be pulled: "),
        "keyless": ({"secrets": ["keys"]}, 'its container can\'t start: secret "keys" not found'),
        "unmounted": ({"pod": no_volume}, "its pod is pending: MountVolume.SetUp failed"),
        "misspelt": ({"pod": {"nodeSelecter": {}}}, "the cluster refused its pod: (BadRequest)"),
    }
    hosts = {name: namespace.host(**settings) for name, (settings, _) in obstacles.items()}
    box.declare(LEAD, *(practice_seat(name, host=name) for name in hosts), hosts=hosts)

    up, status = box.team("up"), box.team("status")

    for name, (_, cause) in obstacles.items():
        assert f"{name}: not started: {cause}" in up.session
        assert f"{name} is not running: {cause}" in status.out
        logged(box, f"{name} is not running: {cause}")
    before = {pod["metadata"]["uid"] for pod in namespace.pods()}
    namespace.make("Secret", "keys", stringData={"KEY": "medlar"})
    wait_for(lambda: "keyless is not running: its pod runs" in box.team("status").out, 120)
    assert "keyless: ready" in box.team("up").session
    assert {pod["metadata"]["uid"] for pod in namespace.pods()} == before
    assert_nothing_is_left(box, namespace)


@pytest.mark.parametrize(("program", "name"), [("python3", "Python 3.11"), ("git", "git")])
def test_an_image_that_lacks_a_program_leaves_no_pod(box, namespace, program, name):
    (empty := box.base / "empty").touch()
    without = mounting((from_node(empty), f"/usr/bin/{program}"))
    box.declare(LEAD, ADA, hosts={"pool": namespace.host(pod=without)})
    assert f"ada: left out: the image {image.IMAGE} lacks {name}" in box.team("up").session
    assert not namespace.pods()


def test_a_spent_quota_is_named(box, namespace):
    namespace.kubectl("create", "quota", "few", "--hard=pods=0")
    wait_for(lambda: "used" in namespace.kubectl("get", "quota", "few", "-o", "json"))
    box.declare(LEAD, ADA, hosts={"pool": namespace.host()})
    for verb in ("doctor", "up", "status"):
        assert "exceeded quota: few" in box.team(verb).session
    logged(box, "exceeded quota: few")


def restart_container(namespace):
    namespace.run("ada", "touch /team/home/kept; kill 1")


def drain(namespace):
    name = namespace.pod_of("ada")
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/{namespace.name}/pods/{name}/eviction"
    namespace.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))


def fill_its_disk(namespace):
    namespace.run("ada", "head -c 60000000 /dev/zero > /team/home/large")


def delete(namespace):
    namespace.kubectl("delete", "pod", namespace.pod_of("ada"))


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (restart_container, "its container ended with exit status"),
        (drain, "its pod was evicted: Eviction API"),
        (fill_its_disk, "its pod was evicted: Usage of EmptyDir volume"),
        (delete, "its pod was deleted"),
    ],
)
def test_a_seat_that_goes_with_its_pod_is_named_and_comes_back(box, namespace, mishap, cause):
    small = {"volumes": [{"name": "team", "emptyDir": {"sizeLimit": "40Mi"}}]}
    box.up(LEAD, ADA, hosts={"pool": namespace.host(pod=small)})

    mishap(namespace)

    logged(box, f"ada is not running: {cause}")
    wait_for(lambda: f"ada is not running: {cause}" in box.team("status").out, 60)
    wait_for(lambda: "phantom-spawn-fact" in box.team("audit").out, 60)
    wait_for(lambda: "being restarted" not in box.team("status").out, 60)
    assert cause in box.up().session
    assert box.reading("ada") == "idle"
    assert ("kept" in namespace.run("ada", "ls /team/home")) == (mishap is restart_container)
    assert_nothing_is_left(box, namespace)


def test_a_silent_api_server_leaves_the_seat_unreachable_and_at_work(box, cluster, namespace):
    box.up(LEAD, ADA, hosts={"pool": namespace.host()})
    launch, server = box.record("ada")["launch"], cluster.program("kube-apiserver")
    server.suspend()
    try:
        wait_for(lambda: box.reading("ada") == "unreachable", 60)
        assert box.reading("lead") == "idle"
        assert (box.team("up").code, box.team("audit").code) == (1, 2)
    finally:
        server.resume()
    wait_for(lambda: box.reading("ada") == "idle", 120)
    assert box.record("ada")["launch"] == launch and "is not running" not in box.log
    assert_nothing_is_left(box, namespace)

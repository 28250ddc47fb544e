"""Seats in the pods of a real Kubernetes, whose owner has only the rights that the manual names."""

import json
import subprocess
import sys
from contextlib import closing

import pytest
import yaml

from tests.real_clis.test_usage import Conversations
from tests.support import model_stand_in
from tests.support.audits import assert_clean, follow_advice
from tests.support.clis import FAKE_KEY, PACKAGES
from tests.support.cluster import Namespace, from_node, image, mounting
from tests.support.own_terminal import OwnTerminal
from tests.support.real_clis import Rig
from tests.support.sandbox import ROOMY_MACHINE, practice_seat, wait_for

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


@pytest.fixture
def codex(cluster):
    """A sandbox, its namespace, and a host there whose pods have Codex as the manual sets it up."""
    command = [*cluster.enter, sys.executable, model_stand_in.__file__]
    (programs,) = PACKAGES.glob("node_modules/@openai/codex-linux-*/vendor/*")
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
                (from_node(programs.resolve()), "/usr/local"),
                ({"configMap": {"name": "codex"}}, f"{image.HOME}/.codex"),
            )
            # The node's network has only loopback, with the model on it.
            pod = mounts | {"hostNetwork": True}
            yield rig, namespace, namespace.host(secrets=["keys"], pod=pod)
        finally:
            model.kill()


def write_the_manuals_team(rig, pool, **sections):
    builder = {"name": "builder", "cli": "codex", "host": "pool", "mode": "task", "count": 50}
    seats = [{"name": "lead", "cli": "practice"}, builder]
    team = {"format": 2, "hosts": {"pool": pool}, "seats": seats, "machine": ROOMY_MACHINE}
    rig.write(yaml.safe_dump(team | sections))
    rig.approve()


@pytest.mark.real_cli
def test_every_command_works_on_codex_in_a_pod(codex):
    def team(*words):
        result = rig.team(*words)
        assert result.code == 0, result.session + rig.log
        return result

    def request():
        rows = rig.team("status", "--json").json["rows"]
        return next(row for row in rows if row["name"] == "builder").get("request")

    rig, namespace, pool = codex
    orders = ["run `hostname -s > greeting; echo $HOME >> greeting`", 'say "Is that all?"']
    rig.teach(("Your task is fix-the-login", "", orders))
    write_the_manuals_team(rig, pool)
    assert "pool: you may run seats in the namespace" in team("doctor").out
    team("up")
    assert not namespace.pods()
    assert "fix-the-login: builder has started on it" in team("do", "Fix the login").out
    (pod,) = namespace.pods()

    asked = wait_for(lambda: (first := request()) == request() and first, 120)
    assert "hostname -s" in team("peek", "builder").out
    terminal = OwnTerminal(rig, "NO_COLOR=1 team top; echo ended $?")
    terminal.shows("▸ builder")
    terminal.shows("hostname -s")
    terminal.press("q")
    terminal.shows("ended 0")
    terminal.close()
    assert "allowed" in team("answer", "builder", "--request", asked["id"], "allow").out
    assert "apricots" in team("send", "builder", "--wait", 'say "apricots"').out

    terminal = OwnTerminal(rig, "team attach builder; echo ended $?")
    terminal.shows("apricots")
    terminal.press("brambles")
    wait_for(lambda: "brambles" in rig.team("peek", "builder").out)
    terminal.press("C-u", "C-b", "d")
    terminal.shows("ended 0")
    team("wait", "builder")
    Conversations(rig, "codex", "builder*").expect_as_served()

    assert "resumed its conversation" in team("restart", "builder", "--resume").err
    team("send", "builder", "--wait", "cherries")
    assert "apricots" in rig.turn("cherries").request
    assert [each["metadata"]["uid"] for each in namespace.pods()] == [pod["metadata"]["uid"]]

    assert_nothing_is_left(rig, namespace, "--wait")  # the greeting is not committed yet
    rig.teach(("Your task is fix-the-login", "", ["call task_done {}"]))
    team("up")
    logged(rig, "fix-the-login waits for your review")
    assert "apricots" not in rig.turns("Your task is fix-the-login")[-1].request
    team("task", "accept", "fix-the-login")
    logged(rig, "fix-the-login: landed as")
    assert rig.git("show", "main:greeting") == "node\n/team/home\n"
    wait_for(lambda: not namespace.pods(), 120)
    Conversations(rig, "codex", "builder*").expect_as_served()
    assert_nothing_is_left(rig, namespace, "--wait")


@pytest.mark.real_cli
def test_a_pool_grows_with_its_tasks_and_shrinks_as_they_land(codex):
    def pods():
        return {pod["metadata"]["uid"] for pod in namespace.pods()}

    def start(*names):
        for name in names:
            assert rig.team("task", "add", name, "--brief", f"hold until {name}").code == 0
        wait_for(lambda: all(rig.turns(f"Your task is {name}") for name in names), 400)

    def land(*names):
        for name in names:
            rig.release(name)
        for name in names:
            logged(rig, f"{name}: landed as", 300)

    rig, namespace, pool = codex
    names = ["one", "two", "three", "four", "five", "six"]
    writes = "run in the sandbox `echo $TEAM_POD > {}`".format
    rig.teach(*((f"Your task is {it}", "", [writes(it), "call task_done {}"]) for it in names))
    write_the_manuals_team(rig, pool, landing={"check": ["true"], "review": "none"})
    rig.up()

    start(*names[:5])
    assert len(first := pods()) == 5
    assert_clean(rig)
    land(*names[:2])
    wait_for(lambda: len(pods()) == 3, 120)
    start(names[5])
    assert len(later := pods()) == 4
    land(*names[2:])
    wait_for(lambda: not pods(), 120)

    assert {rig.git("show", f"main:{name}").strip() for name in names} == first | later
    assert len(first | later) == 6
    Conversations(rig, "codex", "builder*").expect_as_served()
    assert "unreachable" not in rig.log and "is not running" not in rig.log, rig.log
    assert_clean(rig)
    assert_nothing_is_left(rig, namespace, "--wait")


def test_a_stray_pod_is_found_and_deleted_and_a_strangers_is_left(box, namespace):
    box.up(LEAD, ADA, hosts={"pool": namespace.host()})
    (pod,) = namespace.pods()
    assert_nothing_is_left(box, namespace)
    ours = {key: pod["metadata"][key] for key in ("name", "labels", "annotations")}
    theirs = ours | {"name": "theirs", "labels": ours["labels"] | {"team.pool": "another"}}
    for metadata in (ours, theirs):
        namespace.make("Pod", metadata["name"], metadata=metadata, spec=pod["spec"])
    namespace.kubectl("wait", "--for=condition=Ready", "--timeout=120s", "pods", "--all")

    (stray,) = box.team("audit", "--json").json["findings"]
    assert stray["classification"] == "pod-without-seat"
    assert ours["name"] in " ".join(stray["evidence_refs"])
    assert follow_advice(box) == [("pod-without-seat", "down")]
    assert [each["metadata"]["name"] for each in namespace.pods()] == ["theirs"]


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


def test_a_pod_that_cannot_start_again_is_kept_until_its_work_is_home(box, namespace):
    namespace.make("Secret", "keys", stringData={"KEY": "medlar"})
    box.up(LEAD, ADA, hosts={"pool": namespace.host(secrets=["keys"])})
    namespace.kubectl("delete", "secret", "keys")
    namespace.run("ada", f"echo unsaved > {CLONE}/seats/ada/draft; kill 1")
    wait_for(lambda: "CreateContainerConfigError" in json.dumps(namespace.pods()), 180)

    down = box.team("down", "--abandon")
    assert down.code == 1 and "give up the files in it" in down.out, down.session
    assert 'can\'t start again: secret "keys" not found' in down.out

    namespace.make("Secret", "keys", stringData={"KEY": "medlar"})
    namespace.kubectl("wait", "--for=condition=Ready", "--timeout=300s", "pods", "--all")
    assert_nothing_is_left(box, namespace)
    assert box.git("show", "refs/team/drafts/seats/ada:draft") == "unsaved\n"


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

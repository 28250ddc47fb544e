import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.sandbox import BIN, practice_seat

SIGNED = "Agent: Practice 1 · implementer"
BODY = "Fixes it.\n\n**Agent:** Practice 1 · implementer\n"


def declare(box, *, visibility="private", **identity):
    team = {"format": 1, "project": "beacon", "coordinator": "a", "operator": "a"}
    team |= {"workspace": {"mode": "shared"}, "seats": [practice_seat("a")]}
    box.write(yaml.safe_dump(team | {"visibility": visibility, "identity": identity}))


def commit(box, message, *options, cwd=None):
    box.git("commit", "-q", "--allow-empty", "--cleanup=verbatim", "-m", message, *options, cwd=cwd)
    return box.git("rev-parse", "HEAD", cwd=cwd)[:10]


def test_every_finding_newest_first(box):
    since = box.git("rev-parse", "HEAD")[:10]
    declare(box, humans=["Ada@Example.com"], forbidden=[r"(?<id>TIDE-\d+)$"], since=since)
    commit(box, f"Good\r\n\r\n{SIGNED}  \r\n")
    human = commit(box, "By hand\n\nSee TIDE-7 ", "--author=Ada <ada@example.COM>")
    prose = commit(box, f"Prose\n\nWhy.\n{SIGNED}")
    early = commit(box, f"Early\n\n{SIGNED}\n\nWhy.")
    stranger = commit(box, "Stranger\n\nClaude-Session: 1\nAgent: Other 2 · implementer")
    bare = commit(box, "Bare \x1b[2J")
    (box.root / "body.md").write_text("Fixes it.\n")
    assert box.team("check", "main~6..main", "--pr", "body.md", terminal=False).session == (
        f"{bare} Bare �[2J\n"
        '  no signature: expected "Agent: {display} · {role}" in the final trailer block\n'
        f"{stranger} Stranger\n"
        "  line 3: forbidden pattern ^Claude-Session:\n"
        "    Claude-Session: 1\n"
        "  line 4: a signature no seat of this team has had: check its model, version and role\n"
        "    Agent: Other 2 · implementer\n"
        f"{early} Early\n"
        "  line 3: the signature is not in the final trailer block\n"
        f"    {SIGNED}\n"
        f"{prose} Prose\n"
        "  line 4: the signature shares its paragraph with prose "
        "(git reads no trailer there: put a blank line before it)\n"
        f"    {SIGNED}\n"
        f"{human} By hand\n"
        "  line 3: forbidden pattern (?<id>TIDE-\\d+)$\n"
        "    See TIDE-7\n"
        "pull request body\n"
        '  no signature: expected "**Agent:** {display} · {role}" in the last line\n'
        "team check: 6 commits checked, 1 by a human or a merge, 1 pull request body checked: "
        "5 commits refused, the pull request body refused\n"
        "exit 1\n"
    )
    document = box.team("check", "main~6..main", "--json").json
    assert [each["commit"][:10] for each in document["offenders"]][:2] == [bare, stranger]
    assert (document["status"], "notes" in document) == ("refused", False)
    assert box.team("commits", "check", "main~6..main", "--since", bare).session == (
        f"team commits check: 0 commits checked, 6 skipped (since {bare}): ok\nexit 0\n"
    )
    for ref, counts in (("main~5..main", "3 commits checked, 2"), (prose, "0 commits checked, 1")):
        assert f"{counts} skipped (since {prose})" in box.team("check", ref, "--since", prose).out


def test_a_list_too_long_to_hold_reads_like_a_short_one(box):
    declare(box)
    box.git("tag", "start")
    bare = "commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 5\nBare\n"
    stream = f"{bare}from start\n{bare * 5999}".encode()
    subprocess.run(["git", "fast-import"], input=stream, cwd=box.root, env=box.env, check=True)
    few, many = (box.team("check", f"{since}..", "--json").json for since in ("main~2", "start"))
    assert (len(many["offenders"]), many["offenders"][:2]) == (6000, few["offenders"])
    assert list(many) == list(few)


def test_a_merge_in_a_linked_worktree(box):
    declare(box, forbidden_public=["Merge"])
    box.git("worktree", "add", "-q", linked := box.base / "linked")
    commit(box, "Side")
    box.git("merge", "-q", "--no-ff", "--no-edit", "main", cwd=linked)
    assert box.team("check", "HEAD", cwd=linked).session == (
        "team check: 1 commit checked, 1 by a human or a merge: ok\nexit 0\n"
    )
    declare(
        box, visibility="public", forbidden_public=["Merge"], signature={"commits": {"exempt": []}}
    )
    findings = box.team("check", "HEAD", "--json", cwd=linked).json["offenders"][0]["findings"]
    assert [finding["kind"] for finding in findings] == ["forbidden", "unsigned"]


def test_a_former_seat_still_signs_under_a_tracked_copy(box):
    box.declare(practice_seat("a", version="0.9"))
    commit(box, "Old\n\nAgent: Practice 0.9 · implementer")
    declare(box)
    (box.root / ".github").mkdir()
    box.file.rename(box.root / ".github/team.yaml")
    assert box.team("check", "HEAD", "--file", ".github/team.yaml").code == 0


def test_messages_longer_than_a_read_and_in_another_encoding(box):
    declare(box)
    box.git("config", "i18n.logOutputEncoding", "latin1")
    (message := box.base / "message").write_text("Long\n\n" + "é·\n" * 50_000 + f"\n{SIGNED}\n")
    for _ in range(3):
        box.git("commit", "-q", "--allow-empty", "-F", message)
    assert box.team("check", "HEAD~3..").out == "team check: 3 commits checked: ok\n"


@pytest.mark.parametrize(
    ("words", "reason", "message"),
    [
        ([], "invocation", "a <ref> is required"),
        (["nope"], "no-commit", '"nope" doesn\'t name a commit'),
        (["HEAD^{tree}"], "no-commit", "doesn't name a commit"),
        (["--", "--output=x..y"], "range", "can't be resolved"),
        (["HEAD..nope"], "range", 'the range "HEAD..nope" can\'t be resolved'),
        (["0" * 40 + "..HEAD"], "range", "can't be resolved"),
        (["HEAD..HEAD"], "empty-range", "holds no commit"),
        (["HEAD", "--since", "nope"], "since-missing", "nope"),
        (["HEAD^", "--since", "HEAD"], "since-unreachable", "ancestor"),
        (["HEAD", "--pr", "absent.md"], "pr-body", "absent.md"),
        (["HEAD"], "pattern", "timed out"),
    ],
)
def test_what_can_not_be_checked(box, words, reason, message):
    declare(box, forbidden=["^(a|aa)+$"])
    commit(box, "a" * 80 + "!")
    result = box.team("check", "--json", *words)
    assert (result.code, result.json["error"]["id"]) == (2, f"check.{reason}")
    assert message in result.json["error"]["message"]


def test_outside_git_only_a_body_can_be_checked(box):
    declare(box)
    command, how = [BIN / "team", "pr", "check", "-", "--file", box.file], {"cwd": box.base}
    out = subprocess.check_output(command, input=BODY, text=True, env=box.env, **how)
    assert out == "team pr check: 1 pull request body checked: ok\n"
    outside = box.team("check", "HEAD", "--file", box.file, **how)
    assert (outside.code, outside.err.split("\n")[0]) == (2, "team check: not in a git repository")


def test_a_problem_in_the_file_names_the_file(box):
    declare(box, forbidden=["(open"])
    assert box.team("check", "HEAD").err.startswith(f"team check: {box.file}, line ")


def test_the_pre_push_hook_checks_what_is_pushed(box):
    declare(box)
    commit(box, f"Good\n\n{SIGNED}")
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())

    def push(**refs):
        command = [*shlex.split(hook["entry"]), "--file", box.file]
        return subprocess.run(command, cwd=box.root, env=box.env | refs, capture_output=True).stdout

    assert push(PRE_COMMIT_FROM_REF="main^", PRE_COMMIT_TO_REF="main").endswith(b"checked: ok\n")
    first = push(PRE_COMMIT_LOCAL_BRANCH="refs/heads/main")
    assert first.endswith(b"2 commits checked: 1 commit refused\n")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("\xe9", "e\u0301"), ("e\u0301", "\xe9"), ("Acme Corp", "Acme\xa0Corp"), ("a\xa0", "a\xa0b")],
)
def test_forbidden_text_is_found_however_it_is_typed(box, pattern, text):
    declare(box, forbidden=[pattern])
    commit(box, f"Thank {text}\n\n{SIGNED}")
    (box.root / "body.md").write_text(f"{text}\n{BODY}")
    offenders = box.team("check", "HEAD", "--pr", "body.md", "--json").json["offenders"]
    assert [[finding["line"] for finding in each["findings"]] for each in offenders] == [[1], [1]]


def test_a_replacement_does_not_hide_the_commit_that_would_be_pushed(box):
    declare(box)
    box.git("replace", commit(box, "Bare"), commit(box, f"Good\n\n{SIGNED}", "--amend"))
    assert box.team("check", "HEAD@{1}").code == 1


def test_a_shallow_clone_passes_no_commit_that_it_lacks(box):
    declare(box)
    box.git("branch", "base")
    commit(box, "Bare")
    box.git("branch", "bare")
    commit(box, f"Good\n\n{SIGNED}")
    box.git("switch", "-q", "-c", "merged", "base")
    box.git("merge", "-q", "--no-ff", "--no-edit", "main")
    clone = box.base / "clone"
    box.git("clone", "-q", "--depth=1", "--no-single-branch", box.root.as_uri(), clone)

    def check(ref):
        return box.team("check", ref, "--file", box.file, cwd=clone)

    assert check("HEAD").out == "team check: 1 commit checked, 1 by a human or a merge: ok\n"
    assert check("origin/bare..origin/main").out == "team check: 1 commit checked: ok\n"
    cut_off = check("origin/base..origin/main")
    assert (cut_off.code, "git fetch --unshallow" in cut_off.err) == (2, True)

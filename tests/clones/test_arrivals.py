"""What a host sends is input. Here a clone of the test's own answers in odd ways."""

import io
import subprocess
import tarfile
from types import SimpleNamespace

import pytest

from team.clones import loans, parcels
from team.clones.homecoming import Homecoming
from team.clones.keeper import Keeper
from team.clones.loans import Loan
from team.errors import Refused
from team.host.clones import Folder, Parcel, Survey
from team.store.paths import Place
from team.worktrees.repository import Repository


@pytest.fixture
def visit(box, monkeypatch):
    """The branch `one` is lent to a clone, which is `visit.top`."""
    monkeypatch.setenv("HOME", str(box.home))
    box.git("branch", "one")
    box.git("branch", "two")
    place, host = Place(box.root, box.file), SimpleNamespace(clones=Keeper(box.base / "clones"))
    team = SimpleNamespace(project="beacon")
    made = Homecoming(SimpleNamespace(place=place, team=team, hosts={"big": host}), "big")
    made.start = box.git("rev-parse", "main").strip()
    made.remote.send(Survey(""), {"main": made.start}, "main")
    loans.save(place, "big", "tasks/one", Loan("one", made.start))
    made.top = box.base / "clones/beacon"
    return made


def branches(box):
    return box.git("for-each-ref", "refs/heads", "refs/tags", "refs/replace", "refs/remotes")


def commit_in(visit, entry=None):
    """A commit whose tree has one file with that name, whether or not git would allow it."""
    clone = Repository(visit.top)
    blob = bytes.fromhex(clone.read("hash-object", "-w", "--stdin", stdin="text"))
    command = ["git", "hash-object", "-w", "-t", "tree", "--literally", "--stdin"]
    content = b"100644 %s\0%s" % (entry or b"file", blob)
    tree = subprocess.check_output(command, cwd=visit.top, input=content).decode().strip()
    return clone.commit(tree, [visit.start], "Far\n")


def test_a_host_moves_only_the_branch_that_is_lent_to_it(box, visit):
    commit = commit_in(visit)
    expected = branches(box).replace(
        f"{visit.start} commit\trefs/heads/one", f"{commit} commit\trefs/heads/one"
    )
    for ref in ("heads/main", "heads/one", "heads/two", "tags/v1", f"replace/{visit.start}"):
        box.git("update-ref", f"refs/{ref}", commit, cwd=visit.top)
    visit.fetch(None)
    assert branches(box) == expected


def test_a_branch_that_the_owner_has_checked_out_stays(box, visit):
    box.git("switch", "-q", "one")
    box.git("update-ref", "refs/heads/one", commit_in(visit), cwd=visit.top)
    visit.fetch()
    assert box.git("rev-parse", "one").strip() == visit.start and not (box.root / "file").exists()


def test_objects_that_git_finds_fault_with_stay_out(box, visit):
    before = box.git("count-objects", "-v")
    for name in (b".git", b"..", b"a/b"):
        box.git("update-ref", "refs/heads/one", commit_in(visit, name), cwd=visit.top)
        with pytest.raises(Refused, match="big sent objects that git refuses"):
            visit.fetch()
    assert box.git("count-objects", "-v") == before


def test_a_survey_that_makes_no_sense_moves_nothing(box, visit, monkeypatch):
    before, commit, keeper = branches(box), commit_in(visit), visit.remote.clones
    tree = box.git("rev-parse", "main^{tree}").strip()
    for odd in (
        {"refs": {"heads/../../../../heads/main": commit}},
        {"refs": {f"heads/a\0{commit}\0\0update refs/heads/main": commit}},
        {"refs": {"kept/a": commit}},
        {"refs": {"heads/one": "two"}},
        {"refs": {"heads/one": tree}},
        {"refs": {f"heads/{number}": commit for number in range(parcels.MOST_NAMES + 1)}},
        {"folders": {"tasks/..": Folder()}},
        {"loose": {"--all": "stash"}},
    ):
        monkeypatch.setattr(keeper, "survey", lambda *_, odd=odd: Survey("/", **odd))
        with pytest.raises(Refused):
            visit.fetch(None)
    assert branches(box) == before


def member(name, link=None):
    made = tarfile.TarInfo(name)
    if link:
        made.type, made.linkname = tarfile.SYMTYPE, link
    return made


def test_files_are_written_only_inside_their_folder_and_within_the_limit(box, visit):
    outside, destination = box.base / "outside", box.base / "rescued"
    outside.mkdir()
    for members in (
        [member(f"{outside}/file")],
        [member("../" * 20 + f"{outside}/file")],
        [member("link", str(outside)), member("link/file")],
        [member("link", f"{outside}/file"), member("link")],
    ):
        with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
            for each in members:
                archive.addfile(each)
        visit.remote.clones.put_piece("files", 0, content.getvalue())
        with pytest.raises(Refused, match="can't be unpacked"):
            visit.remote.fetch_files(Parcel("files", content.tell()), destination)
    with pytest.raises(Refused, match="the limit is"):
        visit.remote.fetch_files(Parcel("files", parcels.MOST_BYTES + 1), destination)
    assert not (any(outside.iterdir()) or destination.exists())

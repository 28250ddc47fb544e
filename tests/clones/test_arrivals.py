"""What a host sends is input. Here a clone of the test's own answers in odd ways."""

import io
import subprocess
import tarfile
from types import SimpleNamespace

import pytest

from team.clones import loans, remote
from team.clones.loans import Loan
from team.clones.local import LocalClones
from team.clones.retrieval import Fetcher
from team.errors import Refused
from team.host.clones import Folder, Parcel, Survey
from team.store.paths import Place
from team.worktrees.repository import Repository


@pytest.fixture
def fetcher(box, monkeypatch):
    """The branch `one` is lent to a clone, which is `fetcher.top`."""
    monkeypatch.setenv("HOME", str(box.home))
    box.git("branch", "one")
    box.git("branch", "two")
    place = Place(box.root, box.file)
    host = SimpleNamespace(clones=LocalClones(box.base / "clones"))
    team = SimpleNamespace(project="beacon")
    made = Fetcher(SimpleNamespace(place=place, team=team, hosts={"big": host}), "big")
    made.start = box.git("rev-parse", "main").strip()
    made.remote.send(Survey(""), {"main": made.start}, "main")
    loans.save(place, "big", "tasks/one", Loan("one", made.start))
    made.top = box.base / "clones/beacon"
    return made


def branches(box):
    return box.git("for-each-ref", "refs/heads", "refs/tags", "refs/replace", "refs/remotes")


def commit_in(fetcher, entry=None):
    """A commit whose tree has one file with that name, whether or not git would allow it."""
    clone = Repository(fetcher.top)
    blob = bytes.fromhex(clone.read("hash-object", "-w", "--stdin", stdin="text"))
    command = ["git", "hash-object", "-w", "-t", "tree", "--literally", "--stdin"]
    content = b"100644 %s\0%s" % (entry or b"file", blob)
    tree = subprocess.check_output(command, cwd=fetcher.top, input=content).decode().strip()
    return clone.commit(tree, [fetcher.start], "Far\n")


def test_a_host_moves_only_the_branch_that_is_lent_to_it(box, fetcher):
    commit = commit_in(fetcher)
    expected = branches(box).replace(
        f"{fetcher.start} commit\trefs/heads/one", f"{commit} commit\trefs/heads/one"
    )
    for ref in ("heads/main", "heads/one", "heads/two", "tags/v1", f"replace/{fetcher.start}"):
        box.git("update-ref", f"refs/{ref}", commit, cwd=fetcher.top)
    fetcher.fetch(None)
    assert branches(box) == expected


def test_a_branch_that_the_owner_has_checked_out_stays(box, fetcher):
    box.git("switch", "-q", "one")
    box.git("update-ref", "refs/heads/one", commit_in(fetcher), cwd=fetcher.top)
    fetcher.fetch()
    assert box.git("rev-parse", "one").strip() == fetcher.start and not (box.root / "file").exists()


def test_objects_that_git_finds_fault_with_stay_out(box, fetcher):
    before = box.git("count-objects", "-v")
    for name in (b".git", b"..", b"a/b"):
        box.git("update-ref", "refs/heads/one", commit_in(fetcher, name), cwd=fetcher.top)
        with pytest.raises(Refused, match="big sent objects that git refuses"):
            fetcher.fetch()
    assert box.git("count-objects", "-v") == before


def test_a_survey_that_makes_no_sense_moves_nothing(box, fetcher, monkeypatch):
    before, commit, clones = branches(box), commit_in(fetcher), fetcher.remote.clones
    tree = box.git("rev-parse", "main^{tree}").strip()
    for odd in (
        {"refs": {"heads/../../../../heads/main": commit}},
        {"refs": {f"heads/a\0{commit}\0\0update refs/heads/main": commit}},
        {"refs": {"kept/a": commit}},
        {"refs": {"heads/one": "two"}},
        {"refs": {"heads/one": tree}},
        {"refs": {f"heads/{number}": commit for number in range(remote.MOST_NAMES + 1)}},
        {"folders": {"tasks/..": Folder()}},
        {"loose": {"--all": "stash"}},
    ):
        monkeypatch.setattr(clones, "survey", lambda *_, odd=odd: Survey("/", **odd))
        with pytest.raises(Refused):
            fetcher.fetch(None)
    assert branches(box) == before


def member(name, link=None):
    made = tarfile.TarInfo(name)
    if link:
        made.type, made.linkname = tarfile.SYMTYPE, link
    return made


def test_files_are_written_only_inside_their_folder_and_within_the_limit(box, fetcher):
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
        fetcher.remote.clones.put_piece("files", 0, content.getvalue())
        with pytest.raises(Refused, match="can't be unpacked"):
            fetcher.remote.fetch_files(Parcel("files", content.tell()), destination)
    with pytest.raises(Refused, match="the limit is"):
        fetcher.remote.fetch_files(Parcel("files", remote.MOST_BYTES + 1), destination)
    assert not (any(outside.iterdir()) or destination.exists())

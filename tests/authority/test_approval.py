import hashlib
import json
import os
import stat

import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from team.approvals import approval, key
from team.errors import Unreadable
from team.roster.edit import set_stopped
from team.roster.load import parse
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import place, team_text

TEXT = team_text("a", "b", "c", rules=["Soyez précis 🙂"], limits={"seats": 5})


def sign(text=TEXT, overrides=None):
    return approval.sign(place(), text, parse(text, place()), {}, overrides)


def record_path():
    return place().approval_store() / "approval.json"


def counter_path():
    return key.path().parent / f"generations/{place().id}.json"


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))


def change(path, **fields):
    write(path, json.loads(path.read_text()) | fields)


def message_of(record):
    names = ("format", "approvedAt", "root", "fingerprints", "ceilings", "checks", "overrides")
    payload = {"approval": {name: record.get(name) for name in names}}
    payload |= {"file": record["file"], "generation": record["generation"]}
    spelled = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"team-approval-v1\n{spelled}".encode()


def approve_as_the_original_did(**fields):
    private = Ed25519PrivateKey.generate()
    pem = private.private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    write(key.path(), {"format": 1, "algorithm": "ed25519", "private": pem.decode()})
    write(counter_path(), {"format": 1, "generation": 4, "at": "2026-10-04T09:00:00.000Z"})
    record = {
        "format": 2,
        "approvedAt": "2026-10-04T09:00:00.000Z",
        "root": str(place().root),
        "fingerprints": {"sections": {"trust": "0" * 64}, "seats": {}},
        "ceilings": {"seats": 5, "temporary": 2, "vendors": {"openai": 1}},
        "file": TEXT,
        "generation": 4,
    } | fields
    write(record_path(), record | {"signature": private.sign(message_of(record)).hex()})
    public = private.public_key().public_bytes(
        formats.Encoding.DER, formats.PublicFormat.SubjectPublicKeyInfo
    )
    return hashlib.sha256(public).hexdigest()[:12]


@pytest.mark.parametrize("checks", [None, {"x": {"command": "c", "path": "/c", "hash": "0"}}])
def test_the_originals_record_verifies(checks):
    fingerprint = approve_as_the_original_did(**{"checks": checks} if checks else {})
    kind, _, record, signer = approval.read(place())
    assert (kind, signer, record.file, record.generation) == ("verified", fingerprint, TEXT, 4)
    assert record.ceilings == (5, 2, {"openai": 1})
    assert record.checks == ({"x": ("c", "/c", "0")} if checks else {})
    assert sign().record.generation == 5


def test_our_record_verifies_with_another_library_and_is_private(scratch_home):
    sign()
    record, pem = (
        json.loads(record_path().read_text()),
        json.loads(key.path().read_text())["private"],
    )
    public = formats.load_pem_private_key(pem.encode(), None).public_key()
    public.verify(bytes.fromhex(record["signature"]), message_of(record))
    assert sorted(os.listdir(record_path().parent)) == [
        "approval.json",
        "approved.yaml",
        "files.json",
        "ledger.json",
    ]
    for path in (scratch_home / ".config").rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


@pytest.mark.parametrize(
    ("damage", "kind", "problem"),
    [
        (lambda: record_path().unlink(), "none", "never approved on this machine"),
        (lambda: change(record_path(), format=1), "legacy", "before records were signed"),
        (lambda: write(record_path(), "{"), "refused", "not JSON"),
        (lambda: write(record_path(), []), "refused", "not a JSON object"),
        (lambda: change(record_path(), extra=1), "refused", 'unknown field "extra"'),
        (lambda: change(record_path(), generation="1"), "refused", 'field "generation"'),
        (lambda: change(record_path(), file=TEXT + "#"), "refused", "signature does not verify"),
        (lambda: change(record_path(), overrides=""), "refused", "signature does not verify"),
        (lambda: change(record_path(), signature="zz"), "refused", "signature does not verify"),
        (lambda: key.path().unlink(), "refused", "is missing"),
        (lambda: change(key.path(), private="x"), "refused", "holds no Ed25519 key"),
        (lambda: change(counter_path(), generation=3), "refused", "a replayed record"),
        (lambda: change(counter_path(), generation=1), "refused", "rolled back"),
        (lambda: write(counter_path(), ""), "refused", "counter"),
        (lambda: approve_as_the_original_did(root="/other"), "refused", "another root, /other"),
    ],
)
def test_a_record_that_does_not_verify(damage, kind, problem):
    sign(), sign()
    damage()
    standing = approval.read(place())
    assert (standing.kind, standing.record) == (kind, None)
    assert problem in standing.problem and "team approve" in standing.problem


def test_a_signature_vouches_for_no_part_of_its_message():
    signer = key.read_or_make()
    signature = signer.sign(b"head, tail")
    assert signer.has_signed(b"head, tail", signature)
    assert not signer.has_signed(b"tail", signature + b"head, ".hex())
    assert not signer.has_signed(b"", "")


def test_a_damaged_key_is_never_replaced():
    write(key.path(), "damaged")
    with pytest.raises(key.DamagedKey):
        sign()
    assert key.path().read_text() == "damaged" and not record_path().parent.exists()


@pytest.mark.parametrize("renames", range(5))
def test_a_crash_at_any_write_leaves_the_old_approval_or_the_new(monkeypatch, renames):
    sign()
    marked, replace = set_stopped(TEXT, place(), "b", True), os.replace
    for _ in range(2):  # the second run is cut short too
        allowed = iter(range(renames))
        with monkeypatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(os, "replace", lambda *paths, a=allowed: (next(a), replace(*paths)))
            sign(marked)
        assert approval.read(place()).record.file in (TEXT, marked)
    approval.set_stopped(place(), "b", True)
    assert approval.read(place()).record.file == marked


def test_a_mark_is_made_in_the_signed_copy_whatever_the_file_says():
    first = sign().record
    write(place().file, TEXT.replace("team-practice", "sh"))
    approval.set_stopped(place(), "b", True)
    marked = set_stopped(TEXT, place(), "b", True)
    assert approval.read(place()).record == first._replace(file=marked, generation=2)


def test_each_file_of_a_project_has_an_approval_of_its_own():
    first = sign().record
    second = place()._replace(file=place().file.with_name("review.yaml"))
    assert approval.read(second).kind == "none"
    text = team_text("a", session="review")
    approval.sign(second, text, parse(text, second), {}, None)
    assert (approval.read(place()).record, approval.read(second).record.file) == (first, text)


def test_a_record_from_before_the_index_serves_the_file_whose_text_it_holds():
    sign()
    record_path().with_name("files.json").unlink()
    second = place()._replace(file=place().file.with_name("review.yaml"))
    write(second.file, TEXT), write(place().file, TEXT)
    assert (approval.read(place()).kind, approval.read(second).kind) == ("verified", "none")
    write(place().file, team_text("a"))
    assert approval.read(second).kind == "verified"


def test_the_ledger_keeps_every_seat_ever_approved():
    sign(), sign(team_text(seat("a", role="reviewer")))
    assert [seated.role for seated in approval.approved_identities(place())] == [
        "implementer",
        "reviewer",
    ]
    write(record_path().with_name("ledger.json"), [{"role": 1}])
    with pytest.raises(Unreadable, match="ledger"):
        approval.approved_identities(place())


def test_only_approved_overrides_are_in_force():
    text = "format: 1\nprofiles:\n  codex:\n    screen:\n      question:\n        - all: [Sync]\n"
    write(place().approval_store() / "overrides.yaml", text)
    assert approval.overrides_in_force(sign()) is None
    assert [added.cli for added in approval.overrides_in_force(sign(overrides=text))] == ["codex"]

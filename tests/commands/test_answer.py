from tests.support.sandbox import practice_seat
from tests.support.seats import faulty_seat, journal

SECTIONS = {
    "trust": ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"],
    "workspace": {"path": "../tasks/{task}", "base": "main"},
}


def waiting_at_trust(box, *faults, policy="coordinator", **fields):
    seat = faulty_seat(box, "b", "--trust", *faults, stopped=True, **fields)
    box.up(practice_seat("a"), seat, dialogs={"trust": policy}, **SECTIONS)
    assert (
        box.team("add", "b").session
        == "b: left running, and waiting for you at trust: `team attach b`\nexit 1\n"
    )


def test_the_lobby_is_trusted_with_one_key(box):
    waiting_at_trust(box)
    assert box.team("answer", "b", "trust", "--dry-run").code == 0 and not journal(box, "b", "key")
    assert box.team("answer", "b", "trust").session == "b: trust answered; ready\nexit 0\n"
    again = box.team("answer", "b", "trust", "--json")
    assert (again.json["status"], again.json["reason"]) == ("refused", "it is not waiting at trust")
    assert len(journal(box, "b", "key")) == 1 and box.team("status").code == 0


def test_by_default_trust_is_the_owners(box):
    waiting_at_trust(box, policy="owner")
    result = box.team("answer", "b", "trust")
    assert result.code == 1 and "leaves trust to the owner" in result.out
    assert journal(box, "b", "key") == []


def test_no_other_folder_is_trusted(box):
    waiting_at_trust(box, mode="shared")
    assert box.team("answer", "b", "trust").session == "b: the folder is not the lobby\nexit 1\n"
    assert journal(box, "b", "key") == []


def test_a_key_that_was_sent_is_never_sent_again(box):
    waiting_at_trust(box)
    box.replace_state(box.state_file.read_text().replace("waiting-owner", "trust-sent-recovery"))
    assert box.team("answer", "b", "trust").session == "b: trust sent; recovery required\nexit 1\n"
    assert journal(box, "b", "key") == []


def test_no_other_dialog_is_answered(fake):
    fake.up("a", "b")
    result = fake.team("answer", "b", "permission", "--json")
    assert (result.json["error"]["code"], result.code) == ("usage", 2)

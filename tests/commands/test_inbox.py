from tests.support.mail import bodies, make_busy, recording_seat, states
from tests.support.sandbox import wait_for


def send(box, text):
    return box.team("send", "bob", text, "--json").json["ids"]["sent"]


def test_mail_from_before_a_fresh_start_is_held_for_the_owner(box):
    box.up("lead", recording_seat(box, "bob"))
    make_busy(box, "bob")
    one, two, three = (send(box, text) for text in ("one", "two", "three"))
    assert box.team("down", "--abandon").code == 0
    box.up()
    wait_for(lambda: "mail: bob has mail that is held" in box.log)
    assert box.team("send", "bob", "new").out == "bob: delivered\n"
    assert states(box) == {"one": "held", "two": "held", "three": "held", "new": "delivered"}
    assert "team inbox --release <seat>" in box.team("inbox", "bob").out

    script = box.team("inbox", "--release", "bob", terminal=False)
    assert (script.code, "only the owner releases or drops" in script.err) == (1, True)
    assert box.team("inbox", "--drop", two).session == f"bob: message {two} dropped\nexit 0\n"
    assert box.team("inbox", "--release", "bob").out == (
        f"bob: message {one} queued\nbob: message {three} queued\n"
    )
    wait_for(lambda: states(box)["three"] == "delivered")
    assert bodies(box, "bob") == ["new", "one", "three"]
    assert box.team("inbox", "--release", one).session == (
        f"team inbox: message {one} is delivered, not held or uncertain\nexit 1\n"
    )


def test_a_listing_shows_how_a_message_starts_and_show_all_of_it(box):
    box.up("lead", "bob")
    text = "first line\n" + "word " * 30 + "end"
    identifier = send(box, text)
    heading, row = box.team("inbox").out.splitlines()
    assert heading.split() == ["id", "state", "from", "to", "age"]
    assert row.split()[:4] == [identifier, "delivered", "owner", "bob"]
    assert row.endswith("first line word word word word word word word wo…")
    assert box.team("inbox", "--show", identifier).out.endswith(f"\n{text}\n")
    assert box.team("inbox", "lead").out == "No mail.\n"
    for words in (["--show", "nothing"], ["nobody"], ["--drop", "not UTF-8: \udcff"]):
        assert box.team("inbox", *words, "--json").json["error"]["id"] == "inbox.unknown"

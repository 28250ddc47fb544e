from tests.support.mail import make_busy, make_free
from tests.support.sandbox import wait_for


def test_it_returns_when_every_seat_is_free(box):
    box.up("lead", "bob")
    make_busy(box, "bob")
    waiting = box.start("wait", "lead", "bob")
    assert box.team("wait", "lead", "bob", "--timeout", 0.2).session == (
        "lead: free\nbob: timeout\nteam wait: bob is blocked at a prompt after 0.2 s\nexit 1\n"
    )
    assert waiting.out == ""
    make_free(box, "bob")
    assert waiting.wait().session == "lead: free\nbob: free\nexit 0\n"


def test_a_seat_that_exits_ends_the_wait(box):
    box.up("lead", "bob")
    box.type_into("bob", "work 600")
    wait_for(lambda: "working" in box.screen("bob"))
    waiting = box.start("wait", "bob", "--json")
    box.type_into("bob", "/exit")
    result = waiting.wait()
    assert result.code == 1
    assert [(s["seat"], s["status"]) for s in result.json["seats"]] == [("bob", "unreachable")]


def test_bad_input(box):
    box.declare("lead", "bob")
    assert box.team("wait", "bob").out == "bob: unreachable\n"
    assert 'did you mean "bob"' in box.team("wait", "bobb").err
    assert [box.team("wait", "bob", "--timeout", s).code for s in ("nan", "-1", "1e9")] == [2] * 3

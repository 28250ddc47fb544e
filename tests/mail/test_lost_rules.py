"""A seat whose rules were cleared with its conversation gets them again before its mail."""

from team.agents import tracking
from team.agents.signals import RULES_START
from team.seats import rules
from team.store.files import write_atomic
from team.store.paths import scratch_folder
from tests.support.seats import faulty_seat, journal


def test_a_lost_enter_on_the_rules_blocks_no_mail(fake):
    fake.up(faulty_seat(fake, "a", "--lose-enter", 1))
    write_atomic(rules.file_of(fake.place, "a"), "Be brief.")
    scratch = scratch_folder(fake.record("a")["launch"])

    def lose_rules(is_lost):
        tracking.update(scratch, lambda said: said._replace(has_lost_rules=is_lost))

    lose_rules(True)
    fake.clock.when(lambda: journal(fake, "a", "prompt"), lambda: lose_rules(False))
    assert fake.team("send", "a", "hello").out == "a: queued\n"
    fake.reported("from the owner delivered")
    first, second = (prompt["text"] for prompt in journal(fake, "a", "prompt"))
    assert first.startswith(RULES_START) and "hello" in second

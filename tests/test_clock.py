from team.clock import wait_until


def test_it_asks_until_the_condition_holds():
    answers = [True, False, False]
    assert wait_until(answers.pop, 60, pause=0)
    assert answers == []


def test_with_no_time_left_it_still_asks_once():
    assert wait_until(lambda: True, 0, pause=0)
    assert not wait_until(lambda: False, 0, pause=0)

from math import ceil, log2

from hypothesis import given
from hypothesis import strategies as st

from team.landing.bisection import Bisection, judge


def judged(results):
    """`results[n]` is whether the base passes with the first n tasks."""
    asked = []
    return judge(len(results) - 1, lambda at: asked.append(at) or results[at]), asked


@given(st.lists(st.booleans(), min_size=2, max_size=65))
def test_whatever_the_check_says_only_what_passed_lands_and_only_a_change_to_red_is_blamed(results):
    verdict, asked = judged(results)
    assert len(asked) == len(set(asked)) <= 2 + ceil(log2(len(results) - 1))
    if verdict.is_base_red:
        assert verdict == Bisection(0, None, True) and not results[0]
    else:
        assert verdict.passed in asked and results[verdict.passed]
    if verdict.culprit:
        assert verdict.culprit == verdict.passed + 1
        assert verdict.culprit in asked and not results[verdict.culprit]
    if results[-1]:
        assert (verdict, asked) == (Bisection(len(results) - 1), [len(results) - 1])
    else:
        assert verdict.culprit or verdict.is_base_red


@given(st.lists(st.booleans(), min_size=1, max_size=40))
def test_batch_after_batch_every_good_task_lands_and_every_bad_one_is_blamed(is_good):
    queue, landed, blamed = list(range(len(is_good))), [], []
    while queue:
        verdict, _ = judged([all(is_good[t] for t in queue[:n]) for n in range(len(queue) + 1)])
        landed += queue[: verdict.passed]
        blamed += [queue[verdict.culprit - 1]] if verdict.culprit else []
        queue = queue[verdict.culprit or verdict.passed :]
    assert landed == [task for task, good in enumerate(is_good) if good]
    assert blamed == [task for task, good in enumerate(is_good) if not good]

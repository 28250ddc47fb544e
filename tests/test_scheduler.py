import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.scheduler import batched, batched_on, call_on, run, sleep, until_idle


@given(st.lists(st.integers(0, 4), max_size=30))
def test_tasks_in_step_share_each_call_and_get_their_own_answers(lengths):
    calls = []

    def double(items):
        calls.append(items)
        return [item * 2 for item in items]

    async def task(number, steps):
        return [await batched(double, number) for _ in range(steps)]

    results = run(task(number, steps) for number, steps in enumerate(lengths))
    assert results == [[number * 2] * steps for number, steps in enumerate(lengths)]
    assert len(calls) == max(lengths, default=0)


def test_a_task_that_keeps_asking_does_not_starve_a_sleeper():
    woken = []

    async def sleeper():
        await sleep(0.01)
        woken.append(True)

    async def asker():
        while not woken:
            await batched(list, None)
        return "done"

    assert run([asker(), sleeper()]) == ["done", None]


def test_a_failure_closes_the_other_tasks():
    closed = []

    async def patient():
        try:
            await sleep(600)
        finally:
            closed.append(True)

    async def failing():
        await batched(lambda items: [1 / item for item in items], 0)

    with pytest.raises(ZeroDivisionError):
        run([patient(), failing()])
    assert closed


def test_nothing_slow_comes_between_a_reading_and_its_key():
    order = []

    def look(items):
        return note(items)

    def note(items):
        order.extend(items)
        return items

    async def asker():
        await batched(look, "look")
        await until_idle()
        order.append("prompt")

    async def typist():
        await batched(look, "look")
        await batched(note, "key")

    run([asker(), typist()])
    assert order == ["look", "look", "key", "prompt"]


def test_a_call_that_raises_fails_only_the_tasks_that_were_in_it():
    calls = []

    def ask(host, items):
        calls.append((host, items))
        if host == "cut":
            raise ConnectionError
        return items

    async def task(host, item):
        try:
            return await batched_on(host, ask, item)
        except ConnectionError:
            return None

    hosts = ["cut", "sound", "cut", "sound"]
    assert run(map(task, hosts, range(4))) == [None, 1, None, 3]
    assert calls == [("cut", [0, 2]), ("sound", [1, 3])]


class Far:
    lane = "far"

    def __init__(self):
        self.may_answer, self.calls = threading.Event(), []

    def ask(self, items):
        self.calls.append(items)
        assert self.may_answer.wait(30)
        return items


def test_a_far_host_holds_up_only_its_own_seats():
    cut, well = Far(), Far()
    well.may_answer.set()

    async def behind_the_cut(number):
        return await batched(cut.ask, number)

    async def elsewhere():
        await batched(well.ask, 0)
        await sleep(0.001)
        await batched(lambda items: items, 0, slow=True)
        cut.may_answer.set()

    assert run([behind_the_cut(1), behind_the_cut(2), elsewhere()]) == [1, 2, None]
    assert cut.calls == [[1, 2]]


def test_a_job_on_a_far_host_holds_up_and_fails_only_its_own_task():
    cut = Far()

    async def on_the_host(job):
        try:
            return await call_on(cut, job)
        except ZeroDivisionError:
            return "failed"

    async def elsewhere():
        await sleep(0.001)
        await call_on(object(), cut.may_answer.set)

    tasks = [on_the_host(lambda: cut.ask(1)), on_the_host(lambda: 1 / 0), elsewhere()]
    assert run(tasks) == [1, "failed", None]


def test_nothing_blocks_between_a_far_reading_and_its_key():
    far, steps = Far(), []
    threading.Timer(0.4, far.may_answer.set).start()

    async def typist():
        steps.append(await batched(far.ask, "read"))
        steps.append(await batched(far.ask, "key"))

    async def blocker():
        await until_idle()
        steps.append("blocks")

    run([typist(), blocker()])
    assert steps == ["read", "key", "blocks"]

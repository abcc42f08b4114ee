"""The machine, the trigger and the requeue, in virtual time."""

import asyncio
import selectors
import threading

import pytest

from kube.backoff import Backoff
from kube.errors import ApiError
from pipeline.loop import PassLoop
from pipeline.machine import Machine, Stage
from pipeline.outcomes import Failed, Succeeded, Unfinished, Warned
from pipeline.trigger import Trigger


def in_virtual_time(coroutine):
    """Runs on a loop whose clock jumps to the next timer."""
    now = 0.0

    class Skipping(selectors.SelectSelector):
        def select(self, timeout=None):
            nonlocal now
            now += timeout
            return []

    class Loop(asyncio.SelectorEventLoop):
        def time(self):
            return now

    with asyncio.Runner(loop_factory=lambda: Loop(Skipping())) as runner:
        return runner.run(coroutine)


def stage(name, seconds=0):
    async def run(outcomes):
        await asyncio.sleep(seconds)
        if isinstance(outcome := outcomes.get(name, Succeeded("ok")), Exception):
            raise outcome
        return outcome

    return Stage(name, run)


def results(report):
    return [(step.stage, step.effects.result) for step in report.steps]


def passes(stages, *outcomes, on_slow=print):
    """The report of one pass for each set of outcomes. None pauses."""

    async def run():
        machine = Machine(stages, Backoff(0.5, 60))
        with machine.progress() as progress:
            return [
                machine.pause(progress) if each is None else await machine.run(progress, each, on_slow)
                for each in outcomes
            ]

    return in_virtual_time(run())


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (Succeeded("ok"), ["success", "success", "success"]),
        (Warned("hm"), ["success", "warning", "success"]),
        (Unfinished("later"), ["success", "in progress"]),
        (Failed("No", "no"), ["success", "failed"]),
        (ValueError(), ["success", "failed"]),
    ],
)
def test_an_outcome_decides_whether_the_pass_goes_on_and_the_next_starts_from_the_top(second, expected):
    first, following = passes([stage("a"), stage("b"), stage("c")], {"b": second}, {})
    assert results(first) == list(zip("abc", expected, strict=False))
    assert results(following) == [(name, "success") for name in "abc"]


def test_the_report_names_the_state_and_the_stage_that_led_to_it():
    reports = passes([stage("a"), stage("b")], {"b": Failed("No", "no")}, None, None, {"a": Unfinished("later")}, {})
    assert [(each.state, each.stage, each.stage_status) for each in reports] == [
        ("waiting to retry", "b", "failed"),
        ("paused", "paused", "success"),
        ("paused", "paused", "success"),
        ("idle", "a", "in progress"),
        ("complete", "complete", "success"),
    ]


def test_a_stage_takes_what_earlier_stages_of_the_same_pass_made():
    async def repeat(_, times: int, text: str):
        return Succeeded(text * times)

    stages = [stage("a"), stage("b"), Stage("c", repeat)]
    reports = passes(stages, *({"a": Succeeded("ok", text), "b": Warned("hm", 2)} for text in "xy"))
    assert [each.steps[-1].outcome.message for each in reports] == ["xx", "yy"]


def test_each_stage_counts_its_own_failures():
    fails = Failed("No", "no")
    reports = passes([stage("a"), stage("b")], {"b": fails}, {"b": fails}, {"a": fails}, {"b": fails})
    assert [each.attempts for each in reports] == [1, 2, 1, 3]


def test_a_refusal_keeps_its_message_and_an_unexpected_error_does_not():
    def outcome(error):
        return passes([stage("a")], {"a": error})[0].steps[0].outcome

    assert outcome(ApiError(429, "slow down", 7)) == Failed("ApiError", "slow down", retry_after=7)
    assert outcome(KeyError("a secret value")).message == "promstage raised KeyError; its log has the traceback"


def test_only_a_stage_that_runs_over_a_second_is_reported_in_progress():
    reports = []
    passes([stage("a", 0.9), stage("b", 0.9), stage("c", 5)], {}, on_slow=reports.append)
    assert list(map(results, reports)) == [[("a", "success"), ("b", "success"), ("c", "in progress")]]


def test_work_in_a_thread_leaves_the_loop_free_and_is_awaited_after_a_cancel():
    async def run():
        passes, release, ended = PassLoop(Trigger()), threading.Event(), []
        work = asyncio.create_task(passes.in_thread(lambda: ended.append(release.wait(60))))
        await asyncio.sleep(0)
        work.cancel()
        await asyncio.wait([work])
        assert ended == []
        asyncio.get_running_loop().call_soon(release.set)
        await passes.thread_ended()
        return list(ended)

    assert asyncio.run(run()) == [True]


def pass_times(trigger_times):
    async def run():
        loop, trigger, began = asyncio.get_running_loop(), Trigger(), []
        for time in trigger_times:
            loop.call_at(time, trigger.fire)
        while loop.time() < 100:
            await trigger.due(100)
            trigger.begin_pass()
            began.append(round(loop.time(), 3))
        return began[:-1]

    return in_virtual_time(run())


def test_a_lone_trigger_runs_at_once():
    assert pass_times([1, 1.3, 5]) == [1, 1.3, 5]


def test_a_burst_collapses_and_its_last_trigger_is_not_lost():
    began = pass_times([1 + n / 500 for n in range(1000)])
    assert began[0] == 1
    assert len(began) == 11
    assert began[-1] >= 2.998


def test_the_delay_doubles_with_jitter_up_to_the_longest_and_success_resets_it():
    outcomes = [*[Failed("No", "no")] * 2000, Unfinished("later"), Succeeded("ok"), Failed("No", "no", retry_after=9)]
    waits = [(each.delay, each.attempts) for each in passes([stage("a")], *({"a": each} for each in outcomes))]
    assert all(1 <= delay / (0.5 * 2**n) <= 1.2 for n, (delay, _) in enumerate(waits[:7]))
    assert waits[1][0] != 2 * waits[0][0]
    assert waits[-4:] == [(60, 2000), (0, 0), (600, 0), (9, 1)]

"""Thanos Receive 0.42.5 crashes if it opens its storage in the first minute of every fourth hour, when it prunes."""

from datetime import datetime, timedelta

from tests.support.waiting import until


def await_no_pruning():
    """The kubelet would start Receive again. A test has none, so it waits before it starts Receive."""

    def prunes(time):
        return (time.hour % 4, time.minute) == (0, 0)

    until(lambda: not prunes(datetime.now()) and not prunes(datetime.now() + timedelta(seconds=30)), 120)

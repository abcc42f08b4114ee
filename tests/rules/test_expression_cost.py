"""What an expression may cost."""

import pytest

from monitoring.common.durations import LONGEST_MS
from monitoring.promql.cost import lookback_ms


@pytest.mark.parametrize(
    ("expr", "minutes"),
    [
        ("a", 0),
        ("rate(a[5m] offset 1h) / rate(b[30m])", 65),
        ("max_over_time(rate(a[5m])[1h:1m] offset 10m)", 75),
        ("max_over_time(rate(a[5m] @ end())[1h:])", 5),
        ("rate(a[5m] offset -1h)", 0),
        ("a @ 100", LONGEST_MS / 60_000),
    ],
)
def test_ranges_subqueries_and_offsets_add_up_to_the_lookback(expr, minutes):
    assert lookback_ms(expr) == pytest.approx(minutes * 60_000)

"""The flags of `run` take Prometheus's durations, and also seconds with a fraction."""

import pytest
import typer

from promstage.cli.run import _seconds


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("2", 2), ("0.5", 0.5), ("0.5s", 0.5), ("500ms", 0.5), ("1m30s", 90), ("1h30s", 3630), ("1d", 86_400)],
)
def test_a_flag_takes_a_duration_or_seconds(text, seconds):
    assert _seconds(text) == seconds


@pytest.mark.parametrize("text", ["", "0", "-1", "1.5m", "30s1m", "2d", "inf", "nan", "soon"])
def test_a_flag_refuses_anything_else(text):
    with pytest.raises(typer.BadParameter):
        _seconds(text)

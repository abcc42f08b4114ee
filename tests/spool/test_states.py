"""The state of an export, on a clock that the test sets."""

from promstage.sidecar.spool.health import ExportHealth, Refusal


def states(health, start, end, lag=0):
    """The state in each second, while a request succeeds in each."""
    found = []
    for now in range(start, end):
        health.count_success(now)
        health.observe(lag, now)
        found.append(health.state)
    return found


def test_it_is_idle_until_a_write_succeeds_and_a_short_wait_is_no_fault():
    health = ExportHealth()
    health.observe(15, 0)
    assert health.state == "idle"
    assert states(health, 1, 3, lag=15) == ["sending"] * 2


def test_recovery_takes_longer_when_a_fault_comes_back():
    health = ExportHealth()
    for start, seconds in ((0, 25), (100, 50), (300, 100), (2000, 25)):
        health.observe(16, start)
        assert states(health, start + 1, start + seconds + 1) == ["delayed"] * (seconds - 1) + ["sending"]


def test_a_loss_shows_for_a_minute_and_until_a_write_succeeds():
    health = ExportHealth()
    health.count_loss(7, "the spool is full", 0)
    assert states(health, 1, 61) == ["dropping"] * 59 + ["sending"]
    health.count_loss(5, "the spool is full", 100)
    health.observe(0, 1000)
    assert [health.report()[name] for name in ("state", "dropped", "lost")] == ["dropping", 12, 5]


def test_a_refusal_is_the_stores_fault_unless_other_samples_pass():
    health = ExportHealth()
    health.count_refusal(Refusal("shop", "web", 3, "400 Bad Request", "", 0))
    assert (states(health, 1, 40)[-1], health.report()["refused"]) == ("sending", 3)
    health.count_refusal(Refusal("shop", "web", 4, "400 Bad Request", "", 40))
    health.observe(0, 61)
    assert [health.report()[name] for name in ("state", "lost", "refused")] == ["dropping", 4, 3]
    assert (states(health, 62, 602)[-1], health.report()["refused"]) == ("sending", 0)


def test_a_refusal_after_a_long_wait_is_a_loss_even_if_newer_samples_pass():
    health = ExportHealth()
    health.observe(3 * 3600, 0)
    health.count_refusal(Refusal("shop", "web", 3, "409 Conflict", "", 0))
    assert (states(health, 1, 3), health.report()["lost"], health.refusals) == (["dropping"] * 2, 3, {})

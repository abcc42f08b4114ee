"""Which receivers count as failing, as Alertmanager's counters change."""

import json

from promstage.sidecar.alertmanager.deliveries import Deliveries

IDLE, RETRYING = "", "notify.RetryStage.exec"
SENDING = f"alertmanager/notify/slack.(*Notifier).Notify {RETRYING}"


def failing_after(*steps, urls=1):
    """Each step has the time, the goroutines, and the totals of started, given up, requests and failed requests."""
    deliveries, labels, results = Deliveries(lambda: stacks), 'integration="slack",receiver_name="team"', []
    config = json.dumps({"receivers": [{"name": "team", "slack_configs": [{}] * urls}]})
    for seconds, stacks, started, given_up, requests, failed in steps:  # noqa: B007
        metrics = (
            f"alertmanager_notifications_total{{{labels}}} {started}\n"
            f'alertmanager_notifications_failed_total{{{labels},reason="clientError"}} {given_up}\n'
            f'alertmanager_notifications_failed_total{{{labels},reason="other"}} 0\n'
            f"alertmanager_notification_requests_total{{{labels}}} {requests}\n"
            f"alertmanager_notification_requests_failed_total{{{labels}}} {failed}\n"
        )
        results.append(any(each["failed_at"] for each in deliveries.report(metrics, config, 10_000 + seconds)))
    return results


def test_retries_that_keep_failing_show_before_alertmanager_gives_up():
    steps = (0, RETRYING, 1, 0, 1, 1), (16, RETRYING, 1, 0, 6, 6), (90, RETRYING, 1, 0, 6, 6), (92, IDLE, 1, 0, 7, 6)

    assert failing_after(*steps) == [False, True, True, False]


def test_a_failure_that_a_quick_retry_mends_never_shows():
    assert not any(failing_after((0, RETRYING, 1, 0, 1, 1), (2, IDLE, 1, 0, 3, 2), (60, IDLE, 1, 0, 3, 2)))


def test_a_working_url_does_not_hide_a_dead_one_of_the_same_receiver():
    steps = (0, RETRYING, 2, 0, 1, 1), (2, RETRYING, 2, 0, 2, 1), (20, RETRYING, 2, 0, 7, 6), (22, RETRYING, 3, 0, 8, 6)

    assert failing_after(*steps) == [False, False, True, True]


def test_a_success_beside_a_final_failure_is_a_recovery_only_for_a_receiver_with_one_url():
    steps = (0, IDLE, 1, 1, 1, 1), (2, IDLE, 3, 2, 3, 2)

    assert (failing_after(*steps), failing_after(*steps, urls=2)) == ([True, False], [True, True])


def test_a_notification_that_is_given_up_shows_at_once_and_is_forgotten_in_the_end():
    assert failing_after((0, IDLE, 1, 1, 1, 1), (800, IDLE, 1, 1, 1, 1), (901, IDLE, 1, 1, 1, 1)) == [True, True, False]


def test_a_request_with_no_answer_shows_but_a_notification_that_needs_no_request_does_not():
    assert failing_after((0, SENDING, 1, 0, 0, 0), (46, SENDING, 1, 0, 0, 0), (48, IDLE, 1, 0, 1, 0)) == [0, 1, 0]
    assert not any(failing_after((0, IDLE, 1, 0, 0, 0), (2, SENDING, 1, 0, 0, 0), (60, SENDING, 1, 0, 0, 0)))


def test_a_reload_starts_anew():
    assert failing_after((0, IDLE, 1, 1, 1, 1), (2, IDLE, 1, 0, 0, 0)) == [True, False]


def test_a_tenants_request_that_hangs_is_not_taken_for_the_administrators():
    """Each receiver has begun a notification. The administrator's needed no request, unless two requests wait."""

    def failing(waiting):
        deliveries = Deliveries(
            lambda: f"goroutine profile: total 9\n{waiting} @ 0x1\n#\t{SENDING}\n\n3 @ 0x2\n#\tother"
        )
        metrics = "".join(
            f'alertmanager_notifications_total{{integration="slack",receiver_name="{name}"}} 1\n'
            for name in ("admin", "shop/web/team")
        )
        *_, last = (deliveries.report(metrics, "{}", now) for now in (10_000, 10_046))
        return {each["receiver"] for each in last if each["failed_at"]}

    assert failing(1) == {"shop/web/team"}
    assert failing(2) == {"shop/web/team", "admin"}

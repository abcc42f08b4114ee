"""The advice for the errors that Prometheus reports."""

import pytest

from monitoring.node.discovery import Candidate
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.explain.scrape_errors import fix_for
from tests.explain.commands import pod

URL = "http://10.0.0.1:8080/parser/metrics"
REFUSED = f'Get "{URL}": dial tcp 10.0.0.1:8080: connect: connection refused'
SETTING = "collection.limits.maxSamples in the OperatorConfig"
BROKEN = f'Get "{URL}": net/http: HTTP/1.x transport connection broken: malformed HTTP response '


def fix(error, limits=None, status=None, url=URL, **job):
    candidate = Candidate.of_pod(pod("web-0", 8080) | {"status": status or {}})
    return fix_for(error, Target("job", candidate, url, {}), ScrapeJob({"job_name": "job", **job}), limits)


@pytest.mark.parametrize(
    ("error", "phrase"),
    [
        (REFUSED, "nothing listens there"),
        (BROKEN + r'"\x00\x00\x06\x04\x00\x00\x00\x00\x00\x00\x05\x00\x00@\x00"', "gRPC"),
        (BROKEN + r'"\x15\x03\x01\x00\x02\x02P"', "scheme: https"),
        (BROKEN + '"-ERR"', "does not speak HTTP"),
        ("server returned HTTP status 415 Unsupported Media Type", "gRPC"),
        (f'Get "{URL}": read tcp 10.0.0.2->10.0.0.1:8080: read: connection reset by peer', "mTLS"),
        (f'Get "{URL}": EOF', "mTLS"),
        ("server returned HTTP status 503 Service Unavailable", "service mesh"),
        ("server returned HTTP status 500 Internal Server Error", "read its log"),
        (f'Get "{URL}": remote error: tls: certificate required', "tls.cert and tls.key"),
        ("tls: failed to verify certificate: x509: cannot validate certificate for 10.0.0.1", "tls.serverName"),
        ("missing metric name (__name__ label)", "labelkeep"),
        ('expected a valid start token, got "<" ("INVALID") while parsing: "<"', "not in a format of Prometheus"),
        ("label_limit exceeded (metric: a, number of labels: 9, limit: 5)", "a limit on labels"),
        (f'Get "{URL}": something new', "fetch the URL from another pod"),
    ],
)
def test_each_common_error_gets_its_cause(error, phrase):
    assert phrase in fix(error)


def test_a_container_that_crashes_comes_before_the_error():
    status = {"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}
    assert fix(REFUSED, status=status) == (
        "the container app does not run (CrashLoopBackOff); see why: kubectl -n shop logs web-0 -c app --previous"
    )


def test_a_query_in_the_path():
    assert "params" in fix("server returned HTTP status 404 Not Found", url="http://10.0.0.1:8080/stats%3Fformat=a")


def test_no_advice_is_overridden_by_a_limit():
    def advice(limits):
        return fix("sample limit exceeded", limits, sample_limit=500)

    assert advice({"maxSamples": 500}).endswith("one), or an administrator can raise it with " + SETTING)
    assert "raise the monitor's limit up to 900" in advice({"maxSamples": 900})
    assert advice({}) == advice(None)
    assert advice({}).endswith("own limit if it has one; otherwise an administrator can raise it with " + SETTING)
    assert "lengthen the interval" in fix("context deadline exceeded", scrape_interval="5s", scrape_timeout="5s")
    assert "raise the timeout" in fix("context deadline exceeded", scrape_interval="30s", scrape_timeout="5s")

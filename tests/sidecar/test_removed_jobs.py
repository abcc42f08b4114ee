"""Jobs that have left the config. tests/collectors has what a store sees of them."""

import pytest

from promstage.sidecar.removed_jobs import MOST_BYTES, RemovedJobs
from promstage.sidecar.unpack import LONGEST_PIECE
from tests.monitoring.build import STOCK, load, text
from tests.sandbox.waiting import until
from tests.sidecar.jobs import OTEL, app_monitor, apps_in, jobs_in
from tests.sidecar.pod import hash_of
from tests.sidecar.test_reloading import start_prometheus

TOKEN = "secret_shop_app_token"
WITH_TOKEN = b'  authorization: {"credentials_file":"/etc/secrets/%b"}\n' % TOKEN.encode()


def job(name, more=b""):
    return b'- job_name: "PodMonitoring/shop/%b/metrics"\n%b  static_configs: [{}]\n' % (name.encode(), more)


def config(*jobs):
    return b"global: {}\nscrape_configs:\n" + b"".join(jobs)


@pytest.fixture
def write(tmp_path):
    """Takes one config after another, and returns what the collector gets of each."""
    removed, output, new = RemovedJobs(600), tmp_path / "output", tmp_path / "new"
    removed.is_on = True

    def write(content, paused=()):
        new.write_bytes(content)
        removed.append_to(new, output if output.exists() else None, tmp_path, paused)
        return new.replace(output).read_bytes()

    return write


def test_a_removed_job_loses_only_what_finds_its_targets(write):
    monitor = app_monitor("web", metricRelabeling=[{"action": "drop", "regex": "a" * 900, "sourceLabels": ["a"]}])
    (before,) = jobs_in(write(text([monitor], {}, STOCK))).values()
    (after,) = jobs_in(write(text([], {}, STOCK))).values()
    del before["kubernetes_sd_configs"], before["relabel_configs"]
    assert (after, "metric_relabel_configs" in after) == (before, True)


def test_it_stays_through_other_changes_and_gives_way_when_it_returns(write):
    write(config(job("a"), job("b")))
    write(config(job("b")))
    assert apps_in(write(config(job("c")))) == ["a", "b", "c"]
    jobs = load(write(config(job("a"))))["scrape_configs"]
    assert [(each["job_name"].split("/")[2], "static_configs" in each) for each in jobs] == [
        ("a", True),
        ("b", False),
        ("c", False),
    ]


def test_a_paused_namespace_keeps_none(write):
    write(config(job("a")))
    assert write(config(), paused={"shop"}) == config()


def test_it_leaves_with_a_file_that_it_needs(write, tmp_path):
    (tmp_path / TOKEN).write_text("hunter2")
    write(config(job("a", WITH_TOKEN)))
    assert apps_in(write(config())) == ["a"]
    (tmp_path / TOKEN).unlink()
    assert write(config()) == config()


def test_their_size_is_limited_and_none_is_cut_short(write):
    def long(size):
        return b'  metrics_path: "/%b"\n' % (b"  relabel_configs: " * size)[:size]

    many = [job(f"app-{n}", long(LONGEST_PIECE + 10)) for n in range(8)]
    write(config(job("huge", long(2 * MOST_BYTES)), *many[:4]))
    write(config(*many[4:], job("small")))
    kept = write(config())
    assert (apps_in(kept), len(kept) < MOST_BYTES) == (["app-0", "app-1", "app-2", "small"], True)
    assert {len(each.get("metrics_path", "")) for each in jobs_in(kept).values()} == {0, LONGEST_PIECE + 11}


def test_the_config_of_otel_stays_as_it_is(write):
    write(text([app_monitor("web")], {}, OTEL))
    assert write(text([], {}, OTEL)) == text([], {}, OTEL)


def test_its_key_stays_on_the_node_as_long_as_it_does(pod, tmp_path):
    keys = tmp_path / "keys"
    pod.publish(config(job("a", WITH_TOKEN)), **{TOKEN: b"hunter2"})
    pod.start_sidecar(f"--keys={keys}", "--keep-removed-jobs=10")
    start_prometheus(pod)
    pod.await_status(loaded=hash_of(config(job("a", WITH_TOKEN))), error=None)
    pod.publish(config())
    until(lambda: b"/a/" in (output := pod.output.read_bytes()) and b"static_configs" not in output)
    until(lambda: not (keys / TOKEN).exists())
    assert apps_in(pod.output.read_bytes()) == []
    assert "/a/" not in pod.running_config()
    assert (pod.log().count("wrote the config"), pod.log().count("took removed jobs out")) == (2, 1)


def test_a_job_that_prometheus_refuses_is_not_kept(pod):
    pod.publish(config(job("a")))
    pod.start_sidecar()
    start_prometheus(pod)
    pod.await_status(loaded=hash_of(config(job("a"))), error=None)
    pod.publish(config(job("a"), job("bad", b"  no_such_setting: 1\n")))
    pod.await_error("refused")
    pod.publish(config(job("b")))
    pod.await_status(loaded=hash_of(config(job("b"))), error=None)
    assert "/bad/" not in pod.running_config()

"""The chart's jobs and alerts for its own components, against the real programs."""

import json
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
import yaml

from promstage.sandbox.ports import free_port
from promstage.sandbox.processes import Processes
from tests.alertmanager.pod import Pod as AlertmanagerPod
from tests.alertmanager.test_pods import config, publish
from tests.collectors.servers import fixed, serving
from tests.evaluator.pod import Pod as EvaluatorPod
from tests.explain.commands import answer
from tests.rules.objects import alert, alerting, rules
from tests.status.own_metrics import ALERTS, JOBS, Scraper, chart, metrics_in, monitors
from tests.store.api import DAY, now, page
from tests.store.bucket import S3Server
from tests.store.pods import COMPACTOR, GATEWAY, PROXY, QUERY, RECEIVES, StorePods
from tests.store.prometheus import create_blocks
from tests.support.programs import RELEASES
from tests.support.waiting import until

pytestmark = pytest.mark.programs

GATEWAY_JOBS = {"promstage-gateway", "promstage-gateway-query"}


@pytest.fixture
def processes():
    with closing(Processes()) as processes:
        yield processes


def test_the_jobs_keep_every_metric_that_the_alerts_read():
    kept = {metric for each in JOBS.values() for metric in each["metrics"]}
    assert set().union(*map(metrics_in, ALERTS.values())) - kept == {"up", "promstage_collectors"}


def test_every_workload_of_the_chart_is_scraped():
    objects = chart("namespaces.operator=mon")
    chains = answer("explain", "-f", "-", objects=objects)["monitors"]
    scraped = {target["object"].split("/")[2] for chain in chains for target in chain["targets"]}
    workloads = (each for each in yaml.safe_load_all(objects) if each and "template" in each.get("spec", {}))
    assert scraped == {each["metadata"]["name"] for each in workloads if each["kind"] != "Job"}
    assert [each["monitor"] for each in chains if "/mon/" in each["monitor"] and not each["targets"]] == [
        "ServiceMonitor/mon/promstage-apiserver"
    ]
    assert 'namespace="gmp-system"' not in objects


def test_a_job_exists_only_with_its_component_and_a_switch():
    others = ("collector=otel", "evaluator.enabled=false", "alertmanager.enabled=false")
    assert set(monitors(*others)) == {"promstage", "promstage-store", *GATEWAY_JOBS, "coredns"}
    assert set(monitors("store.enabled=false", "evaluator.enabled=false")) & GATEWAY_JOBS == {"promstage-gateway"}
    assert set(monitors("clusterMetrics.promstage=false", "ownAlerts.enabled=false")) == {"coredns"}


@pytest.mark.parametrize("release", RELEASES, ids=lambda each: each.name)
def test_the_collectors_metrics(processes, release):
    config, port = processes.directory / "collector.yaml", free_port()
    config.write_text(f"remote_write: [{{url: 'http://127.0.0.1:{free_port()}'}}]")
    flags = [f"--config.file={config}", f"--storage.agent.path={config.with_suffix('')}"]
    processes.spawn("agent", [release.server, release.agent_flag, *flags, f"--web.listen-address=127.0.0.1:{port}"])
    Scraper(processes, {"promstage-collector": {"collector": port}}).await_listed_metrics()


def test_the_stores_alerts_ignore_colliding_samples_and_see_its_faults(processes):
    def write(*values):
        at = now()
        return [store.api.write([("orders", at, value)]) for value in values]

    def collisions():
        write(1, 2)
        return scraper.query('rate(grpc_client_handled_total{grpc_code="AlreadyExists"}[5m]) > 0')

    store, s3 = StorePods(processes), S3Server(processes)
    s3.create_bucket("own")
    store.bucket_config.write_text(s3.config("own"))
    store.install(replicas=3, objectStorage={"secret": "bucket"})
    ports = {pod: store.port(pod, 10902) for pod in (*RECEIVES[:3], PROXY, GATEWAY, COMPACTOR)}
    gateway = {name: {QUERY: store.port(QUERY, 19091)} for name in GATEWAY_JOBS}
    scraper = Scraper(processes, {"promstage-store": ports | {"proxy": store.port(PROXY, 19091)}, **gateway})
    assert page(f"{store.url(QUERY, 9090)}/api/v1/query?query=up")[0] == 401
    until(collisions)
    scraper.await_listed_metrics()
    assert scraper.true_alerts() == set()
    assert len(scraper.query('{job=~".+"}')) < 300

    store.kill(RECEIVES[0])
    until(lambda: write(1) and scraper.true_alerts() == {"PromstageStoreReplicationFailing"})

    create_blocks(store.volume(RECEIVES[0]), [("history", now() - DAY, 1)])
    store.bucket_config.write_text(s3.config("own", secret_key="wrong"))
    store.start(RECEIVES[0])
    until(lambda: "PromstageObjectStorageFailing" in scraper.true_alerts(), 120)


def test_the_evaluators_alerts_ignore_a_tenants_rules_and_see_a_dead_alertmanager(processes, tmp_path):
    def groups():
        found = scraper.query("prometheus_rule_group_iterations_missed_total")
        return [each["metric"]["rule_group"].rpartition("/")[2] for each in found]

    pod = EvaluatorPod(processes, "store.objectStorage.secret=bucket")
    bucket_config = Path(pod.local("=/etc/bucket/objstore.yml").removeprefix("="))
    bucket_config.parent.mkdir()
    bucket_config.write_text(json.dumps({"type": "FILESYSTEM", "config": {"directory": str(tmp_path)}}))
    objects = [rules(alert("vector(1)"), kind="ClusterRules", interval="1s"), rules(alert("vector(1)"), interval="1s")]
    dead = alerting({"namespace": "ops", "name": "main", "port": free_port()})
    pod.publish(*objects, config=dead)
    pod.start()
    scraper = Scraper(
        processes, {name: {"evaluator": pod.port} for name in JOBS if JOBS[name]["component"] == "evaluator"}
    )
    scraper.await_listed_metrics()
    assert groups() == ["clusterrules__web.yaml;main"]
    until(lambda: scraper.true_alerts() == {"PromstageAlertsNotSent"})


def test_alertmanagers_alert_names_a_receiver_that_fails(processes):
    def fails():
        pod.send("Down", number=str(next(numbers)))
        return scraper.query(ALERTS["PromstageNotificationsFailing"])

    with serving(fixed(""), 404) as webhook:
        pod, numbers = AlertmanagerPod(processes), count()
        publish(pod, config(webhook)).start()
        scraper = Scraper(processes, {"promstage-alertmanager": {"alertmanager": pod.ports["sidecar"]}})
        scraper.await_listed_metrics()
        assert scraper.true_alerts() == set()
        [failing] = until(fails)
    assert failing["metric"] == {"cluster": "clu", "receiver_name": "hook", "integration": "webhook"}

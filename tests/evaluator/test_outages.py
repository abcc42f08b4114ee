"""What alerts do while the store or the evaluator is down."""

import json
import time
from contextlib import suppress
from math import inf
from threading import Thread

import pytest
from urllib3.exceptions import HTTPError

from promstage.sandbox.ports import free_port
from tests.evaluator.pod import Pod, Program
from tests.evaluator.samples import series, write
from tests.rules.objects import alert, alerting, record, rules
from tests.support.programs import binary
from tests.support.waiting import until

pytestmark = pytest.mark.programs

SHOP = "Rules/shop/web"
# An alert then ends four seconds after it was last sent.
SHORT_LIVED = "evaluator.extraArgs={--resend-delay=1s}"


def start_alertmanager(processes, webhook):
    route = {"receiver": "hook", "group_wait": "0s", "group_interval": "1s", "group_by": ["..."]}
    receivers = [{"name": "hook", "webhook_configs": [{"url": f"http://127.0.0.1:{webhook.server_port}"}]}]
    path, port = processes.directory / "alertmanager.yaml", free_port()
    path.write_text(json.dumps({"route": route, "receivers": receivers}))
    flags = [f"--config.file={path}", f"--storage.path={path.with_suffix('')}", "--cluster.listen-address="]
    Program(
        processes, "alertmanager", [binary("alertmanager"), *flags, f"--web.listen-address=127.0.0.1:{port}"], port
    ).start()
    return {"namespace": "ops", "name": "main", "port": port}


class Collector(Thread):
    """Makes a sample of `orders` for each second, some seconds ahead, and sends its backlog from `retry_at` on."""

    def __init__(self, store):
        super().__init__(daemon=True)
        self._store, self.sent_until, self.retry_at, self.is_stopped = store, 0, 0, False
        self.start()

    def run(self):
        while not self.is_stopped:
            now = int(time.time())
            with suppress(HTTPError, AssertionError):
                if now >= self.retry_at:
                    seconds = range((self.sent_until or now) - 1, now + 3)
                    write(self._store.write_url, series("orders", dict.fromkeys(seconds, 1)))
                    self.sent_until = now
            time.sleep(0.5)


def states(webhook, name):
    return [each["status"] for each in webhook.named(name)]


def test_an_outage_of_the_store_resolves_no_alert_and_raises_one_of_its_own(processes, receiver):
    pod = Pod(processes, SHORT_LIVED, sidecar_flags=["--outage-alert-after=5s"])
    (store,), config = pod.stores, alerting(start_alertmanager(processes, receiver))
    busy, missing = alert("count_over_time(orders[5s]) > 0", "Busy"), alert("absent_over_time(orders[5s])", "Missing")
    pod.publish(rules(busy, missing | {"for": "2s"}, interval="1s"), config=config)
    store.start()
    collector = Collector(store)
    until(lambda: collector.sent_until)
    pod.start()
    until(lambda: states(receiver, "Busy"))
    store.kill()

    outage = until(lambda: receiver.named("PromstageStoreUnreachable"))[0]
    assert outage["labels"] == {"alertname": "PromstageStoreUnreachable", "cluster": "clu", "severity": "critical"}
    assert pod.status()["error"].startswith("cannot query the store: ")
    assert pod.sidecar.client.answers("/readyz")
    assert pod.results() == {}
    collector.retry_at = inf
    store.start()
    until(lambda: "backlog" in pod.status()["error"])
    collector.retry_at = time.time() + 3
    until(lambda: pod.results() == {SHOP: {}} and states(receiver, "PromstageStoreUnreachable")[1:])

    assert states(receiver, "PromstageStoreUnreachable") == ["firing", "resolved"]
    assert (states(receiver, "Busy"), states(receiver, "Missing")) == (["firing"], [])
    collector.is_stopped = True
    until(lambda: states(receiver, "Busy") == ["firing", "resolved"])


def test_a_restart_during_an_outage_of_the_store_resolves_no_alert(processes, receiver):
    lifetime = 20
    pod = Pod(processes, f"evaluator.extraArgs={{--resend-delay={lifetime // 4}s}}")
    config, kept, deleted = (
        alerting(start_alertmanager(processes, receiver)),
        alert("stock", "Kept"),
        alert("stock", "Deleted"),
    )
    pod.publish(rules(kept, deleted, interval="1s"), config=config)
    pod.start()
    write(pod.stores[0].write_url, series("stock", {time.time(): 1}))
    saved = processes.directory / "var/lib/evaluator/firing-alerts.json"
    until(lambda: states(receiver, "Kept") and saved.exists() and "Deleted" in saved.read_text())

    for program in pod.rule, pod.sidecar, pod.query, pod.stores[0]:
        program.kill()
    killed_at = time.time()
    pod.publish(rules(kept, interval="1s"), config=config)
    for program in pod.sidecar, pod.rule, pod.query:
        program.start()

    until(lambda: states(receiver, "Deleted") == ["firing", "resolved"] and time.time() > killed_at + lifetime + 3)
    assert states(receiver, "Kept") == ["firing"]


def test_rules_go_on_without_one_of_three_stores_and_stop_without_two(processes):
    pod = Pod(processes, "store.replicas=3")
    pod.publish(rules(record("sum(stock)", "total"), interval="1s"))
    pod.start()
    for index in range(3):  # Each series is on two replicas, the fewest that a write may leave it on.
        for store in pod.stores[index], pod.stores[index - 1]:
            write(store.write_url, series("stock", {time.time(): 1}, item=f"{index}"))
    until(lambda: pod.query.query("total == 3"))
    complete_since = time.time()

    pod.stores[0].kill()
    until(lambda: pod.query.query(f"timestamp(total) > {complete_since + 3}"))
    assert pod.status()["error"] is None
    pod.stores[1].kill()
    until(lambda: pod.status()["error"])

    window = int(time.time() - complete_since)
    assert pod.query.query(f"min_over_time(total[{window}s])")[0]["value"][1] == "3"


def test_for_survives_a_restart_during_an_outage_of_the_store(processes):
    pod = Pod(processes)
    pod.publish(rules(alert("stock", "Fired", **{"for": "2s"}), alert("stock", "Held", **{"for": "1h"}), interval="1s"))
    pod.start()
    write(pod.stores[0].write_url, series("stock", {time.time(): 1}))

    def active_since(name):
        """The time of each evaluation, with the time from which Rule then counted `for`."""
        found = pod.query.query(f'ALERTS_FOR_STATE{{alertname="{name}"}}[10m]')
        return [(at, int(since)) for each in found for at, since in each["values"]]

    until(lambda: any(at - since > 6 for at, since in active_since("Held")))
    for program in pod.rule, pod.sidecar, pod.query, pod.stores[0]:
        program.kill()
    killed_at = time.time()
    for program in pod.sidecar, pod.rule, pod.query:
        program.start()
    pod.stores[0].start()
    until(lambda: any(at > killed_at for at, _ in active_since("Held")))

    assert len({since for _, since in active_since("Fired")}) == 1
    before = [at - since for at, since in active_since("Held") if at < killed_at]
    after = [at - since for at, since in active_since("Held") if at > killed_at]
    assert after[0] == pytest.approx(before[-1] + 1, abs=3)

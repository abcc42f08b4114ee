"""A user with a client certificate and `edit` in one namespace serves itself, and reaches nothing of another."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.certificates import client_certificate
from e2e.cluster import MANIFESTS, Cluster, CommandError, Object
from e2e.complete import ports
from e2e.complete.ports import FORGED, SCHEMES, SCRAPED_PATHS, Port
from e2e.gateway import Gateway
from e2e.images import Images
from e2e.release import SYSTEM, Release
from e2e.tenants import APP, NEIGHBOUR, TEAM, as_user
from e2e.waiting import eventually

USER = "team-lead"
CONFIDENTIAL = "Confidential"
PRIVATE = [APP, NEIGHBOUR, "app_orders_total", CONFIDENTIAL]
ALERTMANAGER = "/alertmanager/api/v2"
# With any other error, the port has sent a page, which the collector could not parse.
REFUSED = re.compile(r'server returned HTTP status [45]|^Get "')


@pytest.fixture(scope="module")
def user(complete: Release, images: Images, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """The cluster as the user sees it, once the user has deployed its application."""
    cluster = complete.cluster
    cluster.kubectl("create", "namespace", TEAM)
    try:
        cluster.kubectl("create", "rolebinding", "edit", "-n", TEAM, "--clusterrole=edit", f"--user={USER}")
        user = as_user(cluster, tmp_path_factory.mktemp("user"), client_certificate(cluster, USER))
        files = (f"--from-file={MANIFESTS / name}" for name in ("app_server.py", "port_client.py"))
        user.kubectl("create", "configmap", "code", "-n", TEAM, *files)
        user.apply_manifest("team.yaml", image=images.promstage)
        user.await_rollout(TEAM, "deployment/web")
        yield user
    finally:
        cluster.kubectl("delete", "namespace", "--wait=false", TEAM)


@pytest.fixture(scope="module")
def silence_id(gateway: Gateway) -> str:
    """The second tenant has series, an alert and a silence. This is the id of the last."""
    gateway.store.await_series(f'app_orders_total{{namespace="{APP}"}}')
    alert = {"labels": {"namespace": APP, "alertname": CONFIDENTIAL}, "endsAt": "2099-01-01T00:00:00Z"}
    made = gateway.call(f"{ALERTMANAGER}/silences", ports.silence(CONFIDENTIAL))
    gateway.call(f"{ALERTMANAGER}/alerts", [alert])
    return made["silenceID"]


@pytest.fixture(scope="module")
def listening(complete: Release, images: Images) -> list[Port]:
    """The network policies go first, since many clusters enforce none. The next upgrade creates them again."""
    assert "deleted" in complete.cluster.kubectl("delete", "networkpolicies", "--all", "-n", SYSTEM)
    found = ports.listening_ports(complete.cluster, images.promstage)
    assert {each.pod for each in found} == {pod["metadata"]["name"] for pod in complete.cluster.pods(SYSTEM, "")}
    assert not all(each.is_declared for each in found)
    return found


def promstage(user: Cluster, *words: str) -> Object:
    return json.loads(user.run("promstage", *words, "-n", TEAM, "-o", "json"))


def notifications(user: Cluster) -> list[set[str]]:
    """The names of the alerts in each request that the user's webhook has got."""
    requests = map(json.loads, user.kubectl("logs", "-n", TEAM, "deployment/web").splitlines())
    return [{alert["labels"]["alertname"] for alert in each["alerts"]} for each in requests]


def test_the_user_queries_its_application_and_no_other(user: Cluster, gateway: Gateway, silence_id: str) -> None:
    gateway.store.await_series(f'app_scrapes_total{{namespace="{TEAM}"}}')

    found = promstage(user, "query", '{__name__=~"app_.+"}')["result"]
    assert [(each["metric"]["__name__"], each["metric"]["job"]) for each in found] == [("app_scrapes_total", "web")]
    assert "█" in user.run("promstage", "query", "vector(time())", "--range=1m", "-n", TEAM)
    explained = promstage(user, "explain", "servicemonitor/web")
    assert (explained["verdict"], explained["monitors"][0]["links"][-1]["name"]) == ("scraped", "store"), explained
    for scope in f"--namespace={APP}", "-A":
        with pytest.raises(CommandError, match="you may not make one for ServiceAccount"):
            user.run("promstage", "query", "up", scope)


def test_the_users_diff_shows_what_its_files_would_change(user: Cluster, images: Images) -> None:
    applied = (MANIFESTS / "team.yaml").read_text().replace("$image", images.promstage)

    assert user.run("promstage", "diff", "-", stdin=applied).startswith("No change.")
    with pytest.raises(CommandError, match=r'(?s)exited 1:.*groupWait: "1s" -> "9s".*"/counted" -> "/parts"'):
        user.run("promstage", "diff", "-", stdin=applied.replace("/counted", "/parts").replace("t: 1s", "t: 9s"))


def test_an_admin_queries_every_namespace(complete: Release, user: Cluster) -> None:
    table = complete.cluster.run("promstage", "query", 'count by (namespace) ({__name__=~"app_.+"})', "-A")

    assert [line.split()[0] for line in table.splitlines()] == ["namespace", APP, TEAM]


def test_the_user_gets_its_alerts_at_its_webhook_and_silences_one(user: Cluster, silence_id: str) -> None:
    def is_notified_of(*names: str) -> None:
        assert notifications(user)[-1] == {*names}

    eventually(lambda: is_notified_of("Noisy", "Wanted"), pause=2)

    added = promstage(user, "silence", "add", "Noisy", "--comment=We know.")

    [listed] = promstage(user, "silence", "list")["silences"]
    assert (listed["id"], listed["createdBy"], added["matchedAlerts"]) == (added["id"], USER, 1)
    alerts = [(each["labels"]["alertname"], each["state"]) for each in promstage(user, "alerts")["alerts"]]
    assert alerts == [("Wanted", "firing"), ("Noisy", "silenced")]
    with pytest.raises(CommandError, match=f"{TEAM} has no silence"):
        promstage(user, "silence", "end", silence_id)
    eventually(lambda: is_notified_of("Wanted"), pause=2)


def test_the_users_pod_reads_and_writes_nothing_of_anothers_at_any_port(
    user: Cluster, gateway: Gateway, listening: list[Port], silence_id: str
) -> None:
    def try_ports(chosen: list[Port], *tokens: str) -> list[Object]:
        addresses = [(each.host, each.number) for each in chosen]
        plan = {"addresses": addresses, "requests": ports.requests(tokens, silence_id), "private": PRIVATE}
        command = "exec", "-i", "-n", TEAM, "deployment/web", "--", "python3", "/code/port_client.py"
        return json.loads(user.kubectl(*command, stdin=json.dumps(plan)))

    def changes() -> dict[str, bool]:
        silences = {each["comment"]: each["status"]["state"] for each in gateway.call(f"{ALERTMANAGER}/silences")}
        return {
            "has a forged series": bool(gateway.store.query(FORGED)),
            "has a forged alert": FORGED in json.dumps(gateway.call(f"{ALERTMANAGER}/alerts")),
            "has a forged silence": FORGED in silences,
            "has lost its silence": silences[CONFIDENTIAL] != "active",
        }

    audiences = [], ["--audience=promstage-gateway:editor"]
    tokens = [user.kubectl("create", "token", "default", "-n", TEAM, *each).strip() for each in audiences]

    tried = try_ports(listening, "", *tokens)

    print(f"{len(listening)} ports gave {sum(each['answers'] for each in tried)} answers")
    assert [each for each in tried if each["leaks"]] == []
    assert not any(changes().values()), changes()
    assert {each["host"] for each in tried if each["answers"]} == {each.host for each in listening}

    # The control: with an admin's token, the same requests read and change all of it.
    door = next(each for each in listening if each.pod.startswith("promstage-gateway") and each.number == 9443)
    leaks = json.dumps([each["leaks"] for each in try_ports([door], gateway.token)])
    assert all(word in leaks for word in (APP, "app_orders_total", CONFIDENTIAL)), leaks
    assert all(changes().values()), changes()


def test_the_users_monitors_read_and_write_nothing_of_anothers_at_any_port(
    user: Cluster, gateway: Gateway, listening: list[Port]
) -> None:
    on_loopback = sorted({each.number for each in listening if each.pod.startswith("collector")})
    addresses = [*(f"{each.host}:{each.number}" for each in listening), *(f"127.0.0.1:{each}" for each in on_loopback)]
    # The controls: the gateway's certificate is an open page, and the second tenant's application has open metrics.
    open_addresses = [f"promstage-gateway.{SYSTEM}.svc:9090", f"hooks.{APP}.svc:80"]
    user.apply(
        ports.scrape_config("from-cluster", addresses, SCRAPED_PATHS, SCHEMES),
        ports.loopback_pod_monitor("from-node", on_loopback),
        ports.scrape_config("control", open_addresses, ["/ca.crt", "/metrics"], ["http"]),
    )
    jobs = 'job=~"from-cluster|from-node|control"'
    expected = (len(addresses) + len(on_loopback)) * len(SCRAPED_PATHS) * len(SCHEMES) + 4

    def scraped_targets() -> list[Object]:
        assert len(gateway.store.query(f'up{{namespace="{TEAM}", {jobs}}}')) == expected
        targets = gateway.call(f"/namespaces/{TEAM}/api/v1/targets")["data"]["activeTargets"]
        scraped = [each for each in targets if "path" in each["labels"] and each["health"] != "unknown"]
        assert len(scraped) == expected
        return scraped

    targets = eventually(scraped_targets, pause=3)
    series = gateway.store.query(f'{{namespace="{TEAM}", {jobs}}}')
    user.kubectl("delete", "scrapeconfigs,podmonitors", "--all", "-n", TEAM)

    answered = [each for each in targets if not REFUSED.search(each["lastError"])]
    print(f"{len(answered)} of {len(targets)} targets answered, with {len(series)} series")
    pages = [each for each in answered if each["labels"]["path"] != "/metrics" or each["health"] != "up"]
    # A collector's own status is open on purpose. The tenant's pod has read all of it, in the test above.
    collectors = {"127.0.0.1", *(each.host for each in listening if each.pod.startswith("collector"))}
    open_pages = {f"http://{open_addresses[0]}/ca.crt", *(f"http://{host}:19091/status" for host in collectors)}
    assert {each["scrapeUrl"] for each in pages} == open_pages
    assert any(each["scrapeUrl"].startswith("http://127.0.0.1") for each in answered)
    leaks = [each for each in series if any(word in json.dumps(each) for word in PRIVATE)]
    assert {each["job"] for each in leaks} == {"control"}, leaks[:10]
    assert gateway.store.query(f'{{namespace!="{TEAM}", {jobs}}}') == []


def test_the_token_that_a_target_gets_reads_metrics_and_nothing_else(
    complete: Release, user: Cluster, gateway: Gateway, tmp_path: Path
) -> None:
    token_file = "/var/run/secrets/kubernetes.io/serviceaccount/token"
    endpoint = {"port": "http", "path": "/keeps-token", "interval": "2s", "bearerTokenFile": token_file}
    spec = {"namespaceSelector": {"matchNames": [TEAM]}, "selector": {}, "endpoints": [endpoint]}
    kind = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor"}
    complete.cluster.apply(kind | {"metadata": {"namespace": SYSTEM, "name": "trusted"}, "spec": spec})
    read = "exec", "-n", TEAM, "deployment/web", "--", "python3", "-c", "print(open('/tmp/authorization').read())"
    token = eventually(lambda: user.kubectl(*read).split()[1], pause=2)
    complete.cluster.kubectl("delete", "servicemonitor/trusted", "-n", SYSTEM)

    target = as_user(complete.cluster, tmp_path, {"token": token})

    assert "apiserver_request_total" in target.kubectl("get", "--raw=/metrics")
    for kind in "pods", "nodes", "services", "configmaps", "secrets":
        with pytest.raises(CommandError, match="Forbidden"):
            target.kubectl("get", kind, "--all-namespaces")
    with pytest.raises(CommandError, match="may not get metrics"):
        target.run("promstage", "query", "up", "-n", APP)

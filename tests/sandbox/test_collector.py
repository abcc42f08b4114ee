import base64
import gzip

from monitoring.common.digest import hash_of_lines
from promstage.sandbox.client import Client
from promstage.sandbox.sample import create_pod
from tests.sandbox.waiting import until
from tests.support.collector import QueriedCollector
from tests.support.sample import SampleServer

SYSTEM = "/api/v1/namespaces/gmp-system"
CONFIG = b"""\
scrape_configs:
- job_name: sample
  scrape_interval: 1s
  authorization: {"credentials_file":"/etc/secrets/secret_default_app_token"}
  kubernetes_sd_configs: [{"role":"pod","selectors":[{"role":"pod","field":"spec.nodeName=$(NODE_NAME)"}]}]
  relabel_configs:
  - {"source_labels":["__meta_kubernetes_pod_name"],"target_label":"pod"}
"""


def encoded(content):
    return base64.b64encode(content).decode()


def test_a_pod_of_its_node_is_discovered_and_scraped_with_the_mirrored_secret(bare_plane):
    api = bare_plane.api
    with SampleServer() as server, QueriedCollector(bare_plane, "node-a") as collector:
        assert collector.targets() == []
        create_pod(bare_plane, server.port, name="near", node="node-a", labels={"app": "sample"})
        create_pod(bare_plane, server.port, name="far", node="node-b", labels={"app": "sample"})
        bare_plane.kubectl("create", "namespace", "gmp-system")
        secret = {"metadata": {"name": "collection"}, "data": {"secret_default_app_token": encoded(b"first")}}
        api.json("POST", f"{SYSTEM}/secrets", secret)
        config_map = {"metadata": {"name": "collector"}, "binaryData": {"config.yaml": encoded(gzip.compress(CONFIG))}}
        api.json("POST", f"{SYSTEM}/configmaps", config_map)

        assert [series["metric"]["pod"] for series in until(lambda: collector.query("sample_info"))] == ["near"]
        assert [target["health"] for target in collector.targets()] == ["up"]
        loaded = until(lambda: Client(collector.sidecar_url).json("GET", "/status")["loaded"])
        [mirrored] = bare_plane.directory.glob("collector-*/volume/config.yaml")
        assert loaded == hash_of_lines(gzip.decompress(mirrored.read_bytes()).splitlines(keepends=True))
        assert server.requests[0] == ("/metrics", "Bearer first")

        api.json("PATCH", f"{SYSTEM}/secrets/collection", {"data": {"secret_default_app_token": encoded(b"second")}})
        until(lambda: ("/metrics", "Bearer second") in server.requests)

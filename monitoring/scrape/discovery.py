"""Service discovery of a collector's own node and its pods, and the rules that all kinds use on the results."""

from monitoring.common.models import Json
from monitoring.common.text import non_empty
from monitoring.common.values import NODE_NAME
from monitoring.node.meta_labels import ADDRESS, PHASE, POD_IP
from monitoring.node.pods import FINISHED
from monitoring.relabel.builders import constant, drop, verbatim, write

LOCAL_PODS = [{"role": "pod", "selectors": [{"role": "pod", "field": f"spec.nodeName={NODE_NAME}"}]}]
LOCAL_NODE = [{"role": "node", "selectors": [{"role": "node", "field": f"metadata.name={NODE_NAME}"}]}]
NOT_FINISHED = drop([PHASE], "|".join(FINISHED))
SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_NODE = "__meta_kubernetes_node_name"


def address_rules(number: int) -> list[Json]:
    ipv4 = write(ADDRESS, [POD_IP], replacement=f"$1:{number}")
    return [ipv4, write(ADDRESS, [POD_IP], regex="(.*:.*)", replacement=f"[$1]:{number}")]


def kubelet_access(*, skip_verify: bool) -> Json:
    return {
        "authorization": {"credentials_file": f"{SERVICE_ACCOUNT}/token"},
        "tls_config": non_empty(ca_file=f"{SERVICE_ACCOUNT}/ca.crt", insecure_skip_verify=skip_verify),
        "follow_redirects": False,
        "honor_timestamps": False,
        "kubernetes_sd_configs": LOCAL_NODE,
    }


def node_labels(job: str, suffix: str) -> list[Json]:
    instance = write("instance", [_NODE], replacement=f"$1:{verbatim(suffix)}")
    return [constant("job", job), write("node", [_NODE]), instance]

"""The likely cause and the fix for the error of a failed scrape."""

import re

from monitoring.common.containers import value_at
from monitoring.common.models import Json
from monitoring.scrape.limits import BODY, LIMITS, SAMPLES, TARGETS, how_to_raise, limits_of, passed_limit
from monitoring.scrape.targets import ScrapeJob, Target
from promstage.cli.installation.monitors import MonitorState
from promstage.cli.installation.parsed_config import monitor_of

UNDISCOVERED = "the collector has the job, but has not discovered this target"
_NOT_METRICS = "the reply is not in a format of Prometheus; correct the endpoint's path or port"
_GRPC = "the port speaks gRPC or another protocol over HTTP/2; give the port that serves metrics over HTTP"
_MESH = "a service mesh that requires mTLS does this: exempt the metrics port, or scrape the mesh's own metrics port"
# The first pattern that the error matches counts.
_FIXES = {
    UNDISCOVERED: "discovery takes some seconds; if this lasts, look in the collector's log for refused API requests",
    r"oauth2:": "the token endpoint gives no token; check oauth2.tokenURL, the client's ID and its secret",
    r"unable to read .*(file|secret)": "a credential has not reached the collector; this clears within two minutes",
    r"connection refused": "nothing listens there; check the port, and that the program listens on all addresses",
    r"HTTP response to HTTPS client|does not look like a TLS handshake": "the target has no TLS; set scheme: http",
    r'malformed HTTP .*"\\x15\\x03': "the target speaks TLS; set scheme: https",
    r'malformed HTTP .*"\\x00\\x00|status 415|application/grpc': _GRPC,
    r"malformed HTTP": "the port does not speak HTTP; give the port that serves metrics, or run an exporter",
    r"tls: (certificate required|bad certificate|unknown certificate|handshake failure)": (
        "the target wants a client certificate that it trusts; set tls.cert and tls.key"
    ),
    r"x509: certificate has expired": "the target's certificate has expired; renew it",
    r"x509: (cannot validate certificate for|certificate is valid for)": (
        "the target's certificate does not name the pod's IP; set tls.serverName to a name that it has"
    ),
    r"x509": "the target's certificate is not trusted; set tls.ca and tls.serverName",
    r"connection reset|EOF$|broken pipe": f"the target hangs up; {_MESH}; if it speaks TLS, set scheme: https",
    r"no route to host|network is unreachable": "the pod cannot be reached; check NetworkPolicies and the network",
    r"no such host": "the name does not resolve; correct the target's address",
    r"status 3\d\d|redirects": "the target redirects; give the path of the metrics themselves",
    r"status 400": "if the target speaks TLS, set scheme: https; otherwise check the params",
    r"status 401": "the target wants credentials; set or correct authorization, basicAuth or oauth2",
    r"status 403": "the target refuses these credentials; grant them access, or use others",
    r"status 40[456]": "the target has no such path; correct the endpoint's path",
    r"status 429": "the target limits its requests; exempt the collector, or lengthen the interval",
    r"status 50[234]": (
        "the program is not ready or is overloaded, or the proxy of a service mesh (mTLS) cannot reach it; "
        "read the logs of the pod's containers"
    ),
    r"status 5\d\d": "the program fails while it gathers its metrics; read its log",
    r"missing metric name": "a metric rule removes __name__; add it to labelkeep, or leave it out of labeldrop",
    r"duplicate|out.of.order|out of bounds": (
        "two samples have the same labels or an old timestamp; check the metric rules that remove or replace labels"
    ),
    r"Content-Type|pars|expected |is not a valid|invalid (metric|label|UTF-8)|unsupported character": _NOT_METRICS,
}
_DROP_LABEL = "drop the label with a metric rule"
_LESS = {
    SAMPLES: "drop series with a metric rule (promstage top suggests one)",
    BODY: "let the program expose less",
    TARGETS: "select fewer targets",
}
_KUBELET_CERTIFICATE = "the kubelet's certificate is not signed by the cluster's authority"


def fix_for(error: str, target: Target, job: ScrapeJob, limits: Json | None) -> str:
    """`limits` is the OperatorConfig's `collection.limits`, or None when it could not be seen."""
    if fix := _container_fix(target):
        return fix
    if target.candidate.role == "node" and (fix := _kubelet_fix(error, job.name)):
        return fix
    return fix_for_error(error, target.url, job, limits)


def fix_for_error(error: str, url: str, job: ScrapeJob, limits: Json | None) -> str:
    if name := passed_limit(error):
        return _limit_fix(name, job, limits)
    if re.search(r"deadline exceeded|i/o timeout|Timeout exceeded", error):
        return _timeout_fix(job)
    if "status 404" in error and "%3F" in url:
        return "the ? in path is sent as %3F; move the query from path to params"
    # The error begins with the URL, whose path could match a pattern.
    cause = error.replace(url, "")
    usual = "fetch the URL from another pod, and read the log of the target's container"
    return next((fix for pattern, fix in _FIXES.items() if re.search(pattern, cause)), usual)


def _kubelet_fix(error: str, job_name: str) -> str:
    if "x509" in error:
        is_built_in = job_name.startswith("kubelet/")
        setting = "collection.kubeletScraping.tlsInsecureSkipVerify" if is_built_in else "tls.insecureSkipVerify"
        return f"{_KUBELET_CERTIFICATE}; set {setting}: true, or turn on the kubelet's serverTLSBootstrap"
    if re.search("status 40[13]", error):
        return "the kubelet refuses the collector; let its service account get nodes/metrics, and use a metrics path"
    return ""


def _container_fix(target: Target) -> str:
    """The state of the container that declares the port, or of any container when none declares it."""
    pod = target.candidate
    ports = [port for port in pod.ports if port.number == target.port]
    for container in [port.container for port in ports] or pod.waiting:
        if reason := pod.waiting.get(container):
            look = f"logs {pod.name} -c {container} --previous" if "Crash" in reason else f"describe pod {pod.name}"
            return f"the container {container} does not run ({reason}); see why: kubectl -n {pod.namespace} {look}"
    if ports and all(port.is_init_only for port in ports):
        return f"the port belongs to the init container {ports[0].container}, which has ended; give another port"
    return ""


def _limit_fix(name: str, job: ScrapeJob, limits: Json | None) -> str:
    """Without a value in the OperatorConfig, the monitor's spec shows whether the limit is its own."""
    (setting, unit, _), limit = LIMITS[name], limits_of(job.fields).get(name, 0)
    namespace = MonitorState(monitor_of(job.name), []).namespace
    most = value_at(limits, "namespaces", namespace, setting) or value_at(limits, setting)
    less = f"the scrape is past a limit on {unit}{f', {limit}' * bool(limit)}; {_LESS.get(name, _DROP_LABEL)}"
    if most and limit < most:
        return f"{less}, or raise the monitor's limit up to {most}, the cluster's {setting}"
    own = "" if most else "raise the monitor's own limit if it has one; otherwise "
    return f"{less}, or {own}{how_to_raise(setting, namespace)}"


def _timeout_fix(job: ScrapeJob) -> str:
    interval, timeout = job.fields.get("scrape_interval"), job.fields.get("scrape_timeout")
    longer = "lengthen the interval, which bounds the timeout" if timeout in (interval, None) else "raise the timeout"
    return f"no answer within {timeout or 'the timeout'}; let the collectors in through any NetworkPolicy, or {longer}"

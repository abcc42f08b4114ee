"""Opens the ports that the flags ask for."""

from argparse import Namespace
from collections.abc import Callable
from threading import Thread

from kube.resources import Json
from promstage.sidecar.log import log
from promstage.sidecar.open_ports import metrics_port, sidecar_port, without_tenants
from promstage.sidecar.reports import Reports
from promstage.sidecar.server import Server
from promstage.sidecar.tls import PodCertificate


def open_ports(
    options: Namespace, status: Callable[[], Json], usage: Callable[[], object], is_alive: Callable[[], bool]
) -> bool:
    """Returns False, and logs the cause, if it cannot listen on one of them."""
    certificate, has_reports = PodCertificate(options.tls), bool(options.reports_listen)
    prometheus = options.collector_server if options.collector.has_api else None
    reports = Reports(
        {"/status": status, "/budgets": usage}, prometheus, options.service_account, options.reader_namespace
    )
    reports_tls = certificate.server_with_optional_certificate()
    own = sidecar_port(
        (lambda: without_tenants(status())) if has_reports else status,
        is_alive,
        lambda: not has_reports or certificate.is_issued,
    )
    ports = (
        ("--listen", options.listen, own, None),
        ("--metrics-listen", options.metrics_listen, metrics_port(options.collector_server), None),
        ("--reports-listen", options.reports_listen, reports.answer, reports_tls),
    )
    for flag, address, answer, tls in ports:
        try:
            if address:
                Thread(target=Server(address, answer, tls).serve_forever, daemon=True).start()
        except OSError as error:
            log("error", f"cannot listen on port {address[1]}: {error}; choose another with {flag}")
            return False
    return True

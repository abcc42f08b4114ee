"""A limit costs only the Service that is past it, and only in that Service's namespace."""

from dataclasses import replace

import pytest

from monitoring.build.builder import Builder
from monitoring.build.selection import Selection
from monitoring.common.service import Service
from monitoring.kinds.registry import KINDS
from monitoring.outputs.registry import OUTPUTS
from monitoring.outputs.selected_services import MOST_NAMED
from monitoring.settings.operator_config import settings_of
from monitoring.settings.sources import read_sources
from tests.coreos.cluster_files import config, pod, pod_monitor, render, service, service_monitor
from tests.monitoring.build import STOCK

TRUSTED = config(["platform"])
EVERYWHERE = service_monitor(namespace="platform", namespaceSelector={"any": True})


def many(count, namespace="shop", **more):
    return [service(name=f"web-{n:04}", namespace=namespace, **more) for n in range(count)]


def created(obj, year):
    obj["metadata"]["creationTimestamp"] = f"{year}-01-01T00:00:00Z"
    return obj


def scraped(result):
    """The Services that have a job, as the jobs name them."""
    return sorted(job["job_name"].split("/")[4] for job in result.jobs if job["job_name"].startswith("ServiceMonitor"))


def built(*objects, **flags):
    selection, builder = Selection(), Builder(OUTPUTS["nodes"], replace(STOCK, **flags))
    selection.configure(read_sources(settings_of(TRUSTED)))
    for obj in objects:
        if obj["kind"] == "Service":
            selection.replace_service(None, Service.of(obj))
        else:
            selection.replace_object(None, KINDS[obj["kind"]].object_of(obj))
    builder.update(settings_of(TRUSTED), selection.take_changes())
    return selection, builder, builder.build_offline({}, {}).config


def test_a_tenants_monitor_scrapes_more_services_than_fit_in_one_objects_size():
    result = render(service_monitor(), *many(30), max_monitor_bytes=8192)
    assert (len(result.text) > 3 * 8192, len(scraped(result)), result.errors) == (True, 30, [])


def test_a_service_that_is_too_large_is_left_out_alone_and_named():
    wide = service(name="wide", namespace="bank", selector={f"key-{n}": "value" for n in range(3000)})
    result = render(TRUSTED, EVERYWHERE, service(), service(namespace="bank"), wide)
    cause = "its jobs take more than 256 KiB, the limit for one object; shorten its selector, or give it fewer ports"
    assert scraped(result) == ["web.bank", "web.shop"]
    assert result.errors == [f"Service/bank/wide: ServiceMonitor/platform/m does not scrape it: {cause}"]
    assert result.warnings == [f"ServiceMonitor/platform/m: Service bank/wide is left out: {cause}"]


def test_a_namespace_with_too_many_services_loses_its_newest_and_keeps_its_own_monitors():
    bank = [created(each, 2030 - n) for n, each in enumerate(many(5, "bank"))]
    own = [created(pod_monitor(name=f"own-{n}", namespace="bank"), 2040) for n in range(3)]
    result = render(TRUSTED, EVERYWHERE, service(), *bank, *own, max_namespace_jobs=3)
    assert scraped(result) == ["web-0002.bank", "web-0003.bank", "web-0004.bank", "web.shop"]
    assert len(result.jobs) == 7
    assert sorted(each.partition(":")[0] for each in result.errors) == [
        "Service/bank/web-0000",
        "Service/bank/web-0001",
    ]
    assert any("Service bank/web-0000 and 1 more are left out" in each for each in result.warnings)


def test_a_tenants_services_and_other_monitors_share_its_jobs():
    result = render(created(pod_monitor(), 2020), created(service_monitor(), 2021), *many(3), max_namespace_jobs=3)
    assert (scraped(result), len(result.jobs)) == (["web-0000", "web-0001"], 3)
    assert [each.partition(":")[0] for each in result.errors] == ["Service/shop/web-0002"]


def test_a_full_config_costs_the_tenant_whose_services_fill_it():
    result = render(TRUSTED, EVERYWHERE, service(), pod_monitor(), *many(40, "bank"), max_config_bytes=20_000)
    assert {each.split("/")[1] for each in result.errors} == {"bank"}
    assert {"web.shop", "web-0000.bank"} < set(scraped(result))


def test_services_without_a_selector_cannot_get_the_cluster_collectors_job_rejected():
    objects = [service(selector={}), *many(600, "bank", selector={})]
    result = render(TRUSTED, EVERYWHERE, *objects, output="cluster", max_monitor_bytes=8192)
    [job] = result.jobs
    listed = job["relabel_configs"][0]["regex"]
    assert "shop;(?:web)" in listed
    assert {each.split("/")[1] for each in result.errors} == {"bank"}
    assert listed.count("web-") + len(result.errors) == 600


@pytest.mark.parametrize("endpoint", [{"interval": "never"}, {"path": "/$", "params": {"a": ["$(HOME)"]}}])
def test_a_monitors_own_fault_is_reported_on_it_and_on_none_of_its_services(endpoint):
    result = render(service_monitor({"port": "prom", **endpoint}), *many(3))
    assert (result.jobs, [each.partition(":")[0] for each in result.errors]) == ([], ["ServiceMonitor/shop/m"])


def test_each_service_is_scraped_as_it_is_by_a_monitor_that_selects_it_alone():
    monitor = service_monitor({"port": "prom"}, {"targetPort": 8080}, jobLabel="app")
    services = [service(name="a"), service({"name": "prom", "port": 8080}, name="b")]
    apart = sorted((each for one in services for each in render(monitor, one).targets(pod())), key=str)
    assert (len(apart), render(monitor, *services).targets(pod())) == (4, apart)


def test_monitors_times_services_are_not_rendered_past_the_limit():
    monitors = [service_monitor(name=f"m-{n:02}") for n in range(60)]
    *_, result = built(*monitors, *many(60), max_namespace_jobs=70)
    assert (result.counts, len(result.cache.rendered)) == ((60, 0, 70), 60 + 70 + MOST_NAMED)
    assert "60 Services are left out" in str(result.warnings_of("ServiceMonitor/shop/m-59")[0])


def test_an_edit_of_one_service_renders_that_service_and_changes_one_page():
    services = many(600)
    selection, builder, before = built(EVERYWHERE, *services)
    pages = before.jobs_file.pages
    builder.cache.take_changed()
    selection.replace_service(Service.of(services[7]), Service.of(service(name="web-0007", selector={"pods": "new"})))
    builder.update(settings_of(TRUSTED), selection.take_changes())
    after = builder.build_offline({}, {}).config.jobs_file.pages
    assert set(builder.cache.take_changed()) == {"ServiceMonitor/platform/m", "ServiceMonitor/platform/m/web-0007.shop"}
    assert (len(pages) > 3, len(set(after) - set(pages))) == (True, 1)


def test_a_new_setting_reaches_the_jobs_of_every_service():
    _, builder, before = built(service_monitor(), *many(3))
    assert b"sample_limit: 77\n" not in before.jobs_file.text()
    limited = {**TRUSTED, "collection": {**TRUSTED.get("collection", {}), "limits": {"maxSamples": 77}}}
    builder.update(settings_of(limited), {})
    assert builder.build_offline({}, {}).config.jobs_file.text().count(b"sample_limit: 77\n") == 3

"""Clusters whose config is large enough to be spread."""

from monitoring.common.gzipped import unpacked
from monitoring.common.parts import FORMAT_KEY, assemble, files_of
from tests.monitoring.test_limits import noise
from tests.support.objects import daemonset, pod_monitoring

STOCK = ("--collector=prometheus", "--no-leader-elect")


def large(name, namespace, seed=0, size=100_000):
    """Three of these spread a config, and eleven take more than one ConfigMap."""
    return pod_monitoring(name, namespace, path=noise(f"{name}{seed}", size))


def ballast():
    return [large(f"ballast-{number}", "ballast") for number in range(3)]


def reading_daemonset():
    obj = daemonset("prometheus")
    obj["spec"]["template"]["spec"]["containers"][1]["args"] = ["--parts=gmp-system/collector"]
    return obj


def names(world, output="collector"):
    return sorted(each["metadata"]["name"] for each in world.parts(output))


def text_of(config_maps):
    """What a reader makes of one state of the ConfigMaps, which are by name."""
    files = {name: files_of(each) for name, each in config_maps.items()}
    settings = files.get("collector", {})
    texts = assemble("collector", files).texts if FORMAT_KEY in settings else ()
    return b"".join(map(unpacked, (settings.get("config.yaml", b""), *texts))).decode()

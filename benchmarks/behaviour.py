"""A change during a status backlog, a burst of creates, how many monitors fit, and how fast the commands start."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.rig import OURS, monitor, rig_with, show, text_of
from monitoring.build.builder import Builder
from monitoring.common.monitor import Monitor
from monitoring.outputs.nodes.output import NodesOutput
from monitoring.settings.options import Options


def changes_during_a_backlog(count=10_000):
    with rig_with(count) as rig:
        arrivals, seconds = rig.arrivals(), []
        rig.start(OURS)
        arrivals.first(text_of)
        for number in range(9):
            time.sleep(1)
            path, began = f"/change-{number}/", time.perf_counter()
            rig.edit(number, path)
            seconds.append(arrivals.first(lambda stored, path=path: path in text_of(stored)) - began)
        backlog = count - rig.writes("podmonitorings")
        show(backlog_left=backlog, change_median_ms=median(seconds) * 1000, change_worst_ms=max(seconds) * 1000)


def a_burst(count=1000):
    with rig_with(0) as rig:
        arrivals = rig.arrivals()
        rig.start(OURS)
        began, writes = arrivals.first(text_of), rig.writes("configmaps")
        rig.create(map(monitor, range(count)))
        ended = arrivals.first(lambda stored: text_of(stored).count("PodMonitoring/") == count)
        rig.await_statuses(count)
        show(creates=count, seconds=ended - began, config_writes=rig.writes("configmaps") - writes)


def what_fits(count):
    builder = Builder(NodesOutput, Options(collector="prometheus", project_id="proj", location="loc", cluster="clu"))
    builder.update(b"{}", {each.key: each for each in (Monitor.of("PodMonitoring", monitor(n)) for n in range(count))})
    stored = builder.build_offline({}, {})
    unpacked, size, *_ = stored.sizes
    show(**stored.config.counts._asdict(), stored_kib=size // 1024, unpacked_mib=unpacked / 2**20)


def start_times():
    def seconds(*arguments):
        began = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("promstage"), *arguments], check=True, capture_output=True)
        return time.perf_counter() - began

    render = ["render", "--project-id=p", "--cluster=c", Path(__file__).parents[1] / "examples" / "podmonitoring.yaml"]
    show(help_s=median(seconds("--help") for _ in range(9)), render_s=median(seconds(*render) for _ in range(9)))


if __name__ == "__main__":
    start_times()
    what_fits(20_000)
    what_fits(50_000)
    a_burst()
    changes_during_a_backlog()

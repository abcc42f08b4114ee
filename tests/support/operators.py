"""One running operator, as a test sees it. It runs under tests/support/wrapper.py."""

import os
import re
import sys
from itertools import count
from multiprocessing.connection import Client
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

from promstage.sandbox.ports import free_port
from tests.support.forked import ForkedOperator
from tests.support.waiting import until

_numbers = count()


class Operator:
    """`modules` are imported in its process before it starts.

    With `fresh` it is a new interpreter, which has its own hash seed and imports `modules` before the operator's own.
    """

    def __init__(self, plane, flags, kubeconfig, env, modules=(), fresh=False):
        name, self.probe_port, self.metrics_port = f"operator-{next(_numbers)}", free_port(), free_port()
        self._log, self._socket = plane.directory / f"{name}.log", plane.directory / f"{name}.sock"
        listeners = [f"--probe-addr=127.0.0.1:{self.probe_port}", f"--metrics-addr=127.0.0.1:{self.metrics_port}"]
        arguments = [str(self._socket), ",".join(modules), "run", f"--kubeconfig={kubeconfig}", *listeners, *flags]
        env = {"PYTHONPATH": str(Path(__file__).parents[2]), **(env or {})}
        if fresh:
            self.process = plane.spawn(name, [sys.executable, "-m", "tests.support.wrapper", *arguments], env)
        else:
            self.process = ForkedOperator(arguments, {**os.environ, **env}, self._log)

    def log(self):
        return self._log.read_text()

    def probe(self, path):
        """The status and the text, or None while nothing listens."""
        return _get(f"http://127.0.0.1:{self.probe_port}{path}")

    def metrics(self):
        """Each sample's value, by its name and labels as the exposition spells them."""
        _, text = until(lambda: _get(f"http://127.0.0.1:{self.metrics_port}/metrics"))
        return {name: float(value) for name, value in re.findall(r"(?m)^([^#].*) (\S+)$", text)}

    def declared_metrics(self):
        """The names in the exposition's TYPE lines. A metric with labels is declared even while it has no sample."""
        _, text = until(lambda: _get(f"http://127.0.0.1:{self.metrics_port}/metrics"))
        return set(re.findall(r"(?m)^# TYPE (\S+)", text))

    def passes(self):
        return sum(value for name, value in self.metrics().items() if name.startswith("promstage_passes_total"))

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def skip(self, seconds):
        """Moves its clock forward at once. A request that is under way may time out."""
        self._order("skip", seconds)

    def run_for(self, seconds):
        """Lets up to `seconds` pass on its clock, which jumps to the next timer whenever it has nothing else to do.

        Returns early, though only when it is idle, after a write or a watch event. The result is the count of those
        so far, and the path and last version of each open watch.
        """
        return self._order("run", seconds)

    def _order(self, *order):
        until(lambda: self.probe("/healthz") and self._socket.exists())
        with Client(str(self._socket)) as connection:
            connection.send(order)
            assert connection.poll(60), "the operator is still busy after 60 s"
            return connection.recv()


def _get(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()
    except URLError:
        return None

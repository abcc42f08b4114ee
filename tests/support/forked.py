"""Starts the operator by forking a process that has imported it already, which saves a second of CPU for each test."""

import multiprocessing
import os
import signal
import subprocess
import threading
from importlib import import_module

_context = multiprocessing.get_context("forkserver")
# A child imports the parent's main script again, and that imports pytest.
_context.set_forkserver_preload(["pytest", "tests.support.wrapper", "promstage.cli.main", "promstage.operator.main"])


class ForkedOperator:
    """Has the methods of `Popen` that tests use."""

    def __init__(self, arguments, env, log):
        log.touch()
        self._process = _context.Process(target=_run, args=(arguments, env, log), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("promstage run", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(arguments, env, log):
    with log.open("ab") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(env)
    threading.Thread(target=_end_with_the_tests, daemon=True).start()
    import_module("tests.support.wrapper").main(*arguments)


def _end_with_the_tests():
    multiprocessing.parent_process().join()
    os.kill(os.getpid(), signal.SIGKILL)

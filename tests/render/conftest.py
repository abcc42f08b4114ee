from dataclasses import dataclass

import pytest
import yaml
from typer.testing import CliRunner

from promstage.cli.main import app


@dataclass
class Run:
    code: int
    stdout: str
    remarks: list

    @property
    def config(self):
        return yaml.load(self.stdout, yaml.CSafeLoader)

    @property
    def jobs(self):
        return [job["job_name"] for job in self.config["scrape_configs"] or []]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `promstage render` in an empty folder. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*args, stdin=None):
        argv = ["render", "--project-id=acme", "--cluster=prod", *args]
        result = CliRunner().invoke(app, argv, input=stdin, catch_exceptions=False)
        return Run(result.exit_code, result.stdout, result.stderr.splitlines())

    return run


@pytest.fixture
def render(command, tmp_path):
    """Renders one file, named a.yaml."""

    def run(content, *flags):
        (tmp_path / "a.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("a.yaml", *flags)

    return run

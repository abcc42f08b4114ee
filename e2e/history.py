"""The earlier releases, from the repository's history."""

import subprocess
from pathlib import Path

from e2e.release import CHART

FIRST_RELEASE, LAST_RELEASE = "first-release", "last-release"


def chart_of(release: str, folder: Path) -> Path:
    """Unpack the chart of a release into the folder."""
    commit = (Path(__file__).parent / "commits" / release).read_text().strip()
    archive = subprocess.check_output(["git", "archive", commit, "chart"], cwd=CHART.parent)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder / "chart"

"""JSON log lines. No caller passes the content of a config or a secret."""

import json
import sys
from datetime import UTC, datetime


def log(level: str, message: str, **fields: object) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    sys.stderr.write(json.dumps({"time": time, "level": level, "message": message, **fields}) + "\n")
    sys.stderr.flush()


class LoopProblem:
    """What is wrong with one loop, if anything. The same problem is logged only once."""

    def __init__(self) -> None:
        self.text: str | None = None

    def set(self, text: str | None) -> None:
        if text and text != self.text:
            log("warning", text)
        self.text = text

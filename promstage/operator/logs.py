"""Log lines: text on a terminal and JSON otherwise, each with the pass and the stage."""

import logging
import sys
import traceback
from typing import TYPE_CHECKING

import orjson
from loguru import logger

if TYPE_CHECKING:
    from loguru import Message

LEVELS = ("debug", "info", "warning", "error")
_TEXT = "<dim>{time:HH:mm:ss.SSS}</> <level>{level: <7}</> <cyan>{extra[pass]: <8} {extra[stage]: <18}</> {message}"


def configure_logs(level: str, format: str) -> None:
    """`diagnose` stays off: it would print the values of variables, Secrets among them."""
    logger.remove()
    logger.configure(extra={"pass": "-", "stage": "-"})
    if format == "text" or (format == "auto" and sys.stderr.isatty()):
        logger.add(sys.stderr, level=level.upper(), format=_TEXT, diagnose=False, backtrace=False)
    else:
        logger.add(_write_json, level=level.upper(), format="", diagnose=False, backtrace=False)
    logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)


def _write_json(message: "Message") -> None:
    record = message.record
    line = {"time": record["time"].isoformat(timespec="milliseconds"), "level": record["level"].name.lower()}
    line |= {**record["extra"], "message": record["message"]}
    if record["exception"]:
        line["traceback"] = "".join(traceback.format_exception(*record["exception"]))
    sys.stderr.write(orjson.dumps(line).decode() + "\n")


class _Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = "ERROR" if record.levelno >= logging.ERROR else "WARNING"
        logger.opt(exception=record.exc_info).log(level, "{}: {}", record.name, record.getMessage())

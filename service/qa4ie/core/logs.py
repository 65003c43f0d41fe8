"""JSON logging for the service: one object per line, with no user-supplied content."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """Formats a record as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        # Another library's message may quote a document, so only its source location is logged.
        is_trusted = record.name.startswith(("qa4ie", "uvicorn")) and record.levelno > logging.DEBUG
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if is_trusted else f"{record.pathname}:{record.lineno}",
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote a document. Its type and stack trace cannot.
            line["error"] = type(error).__name__
            line["stack"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        return json.dumps(line)


def configure_json_logging(level: str) -> None:
    """Replace the root logger's handlers with a JSON handler, and log qa4ie and uvicorn at `level`."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("qa4ie", "uvicorn"):
        logging.getLogger(name).setLevel(level.upper())

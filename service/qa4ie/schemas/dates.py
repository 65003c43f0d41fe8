"""ISO 8601 dates at year, month or day precision."""

import re
from datetime import date, datetime


def normalize_iso_date(text: str) -> str | None:
    """Return `text` as YYYY, YYYY-MM or YYYY-MM-DD, or None if it is not ISO 8601. A time of day is discarded."""
    try:
        if re.fullmatch(r"[0-9]{4}(-[0-9]{2})?", text):
            date.fromisoformat(f"{text}-01-01"[:10])
            return text
        return datetime.fromisoformat(text).date().isoformat()
    except ValueError:
        return None

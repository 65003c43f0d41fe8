"""Stable digests. Stored document ids, entity keys and fact ids depend on them, so their output must not change."""

import hashlib


def compute_digest(*parts: str) -> str:
    """Return the first 32 hexadecimal digits of the SHA-256 of `parts`, joined by NUL characters."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def compute_int64_digest(*parts: str) -> int:
    """Return a digest of `parts` that fits a signed 64-bit column."""
    return int(compute_digest(*parts)[:16], 16) - 2**63

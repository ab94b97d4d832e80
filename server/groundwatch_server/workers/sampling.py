"""Which traces get scored."""

import hashlib


def draw(trace_id: str) -> float:
    """From 0 to 1, the same on every replica. A trace is sampled when its draw is below the rate."""
    return int.from_bytes(hashlib.blake2b(trace_id.encode(), digest_size=7).digest()) / 2**56

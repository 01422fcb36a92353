"""Independent random streams, each named by what it is for."""

import hashlib
import json


def derive_seed(seed: int, *names: object) -> int:
    """A 31-bit seed that depends only on the plan's seed and the names."""
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1

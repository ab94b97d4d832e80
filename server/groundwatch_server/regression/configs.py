"""A service's config as it may be kept, and the keys of it that tell variants apart."""

import hashlib
import hmac
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

MAX_VALUE_CHARS = 80
MAX_KEYS = 100
_MAX_DEPTH = 4

_SECRET_KEY = re.compile(
    r"passw|passphrase|secret|credential|authorization|cookie|apikey|connection_?string|비밀|암호"
    r"|(^|_)(key|token|auth|pass|pwd|dsn|bearer|signature|jwt|pat)$|(api|access|private)_key|(api|access|auth)_?token(?!s)"
)
_SECRET_IN_URL = re.compile(r"://[^/\s]*@|[?&;][\w-]*(key|token|secret|sig|password)[\w-]*=", re.IGNORECASE)
_HASHED = re.compile(r"hash:[0-9a-f]{10}")

Config = Mapping[str, Any]


def hide_values(config: Config, salt: Callable[[], str], depth: int = 0) -> dict[str, Any]:
    """Long values, and those that look secret, become a hash: a change still shows, the value doesn't."""
    safe = {}
    for key, value in config.items():
        secret = _is_secret(str(key)) and value is not None and not isinstance(value, bool)
        if isinstance(value, Mapping) and not secret and depth < _MAX_DEPTH:
            value = hide_values(value, salt, depth + 1)
        elif secret or _should_hide(value):
            value = value if _HASHED.fullmatch(str(value)) else _hash(value, salt())
        safe[key] = value
    return safe


def flatten(config: Config) -> dict[str, Any]:
    """Nested keys as `retriever.top_k`. A null is an absent key, and 4.0 is 4."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": item for inner, item in flatten(value).items()}
        elif value is not None:
            flat[str(key)] = (
                int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
            )
    return flat


def bounded(flat: Config) -> dict[str, Any]:
    """Keys past the limit, and overlong ones, count together as one."""
    kept = sorted(key for key in flat if len(key) <= MAX_VALUE_CHARS and "\0" not in key)[:MAX_KEYS]
    rest = without(flat, set(kept))
    return {key: flat[key] for key in kept} | ({"other keys": _hash(rest, "")} if rest else {})


def without(config: Config, keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in keys}


def variant_of(config: Config) -> str:
    return hashlib.sha256(_canonical(config).encode()).hexdigest()[:8]


def most_varied_key(configs: Collection[Config]) -> str | None:
    """None if no key has more than two values, so that ignoring one would not help."""
    values = defaultdict(set)
    for config in configs:
        for key, value in config.items():
            values[key].add(_canonical(value))
    return max((key for key in sorted(values) if len(values[key]) > 2), key=lambda key: len(values[key]), default=None)


def _is_secret(key: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", key[-200:]).lower()
    return bool(_SECRET_KEY.search(words))


def _should_hide(value: object) -> bool:
    text = value if isinstance(value, str) else _canonical(value)
    if len(text) > MAX_VALUE_CHARS or _SECRET_IN_URL.search(text):
        return True
    return not isinstance(value, str) and any(map(_is_secret, re.findall(r'"([^"]*)": ', text)))


def _hash(value: object, salt: str) -> str:
    return "hash:" + hmac.digest(salt.encode(), _canonical(value).encode(), "sha256").hex()[:10]


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)

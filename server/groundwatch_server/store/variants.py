"""A variant is one configuration of a service, named by a short hash."""

import logging
import secrets
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch_server.regression import configs
from groundwatch_server.regression.configs import Config, variant_of
from groundwatch_server.store import shared
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import metadata, of_series, text_columns

OVERFLOW = "other"
"""The variant of traces past the cap, when no one key is to blame."""
IGNORED_SECONDS = 7 * 86400
_RECENT_SECONDS = 86400
_FEW_TRACES = 20

log = logging.getLogger(__name__)

variants = sa.Table(
    "variants",
    metadata,
    *text_columns("service", "environment", "variant", primary_key=True),
    sa.Column("config", sa.JSON, nullable=False),  # flat
    sa.Column("first_seen", sa.Double, nullable=False),
    sa.Column("last_seen", sa.Double, nullable=False),
    sa.Column("last_received", sa.Double),  # by our clock; null if it was only ever imported
    sa.Column("traces", sa.BigInteger, nullable=False, server_default="0"),
)

# Config keys that vary too much to tell variants apart. Each gets another chance after a week.
ignored_keys = sa.Table(
    "ignored_keys",
    metadata,
    *text_columns("service", "environment", "key", primary_key=True),
    sa.Column("until", sa.Double, nullable=False),
)


@dataclass
class _Seen:
    config: Config
    first_seen: float
    last_seen: float
    last_received: float | None = None
    traces: int = 0

    def __add__(self, other: "_Seen") -> "_Seen":
        received = max(filter(None, (self.last_received, other.last_received)), default=None)
        first, last = min(self.first_seen, other.first_seen), max(self.last_seen, other.last_seen)
        return _Seen(self.config, first, last, received, self.traces + other.traces)


def assign(
    db: sa.Connection, arrivals: Sequence[tuple[Trace, float, float | None]], cap: int
) -> list[tuple[Trace, str]]:
    """For each trace, its time and its arrival (None if imported): the trace as it may be stored, and its variant."""
    salt = cache(lambda: str(shared.put_first(db, "config_salt", secrets.token_hex(16))))
    prepared: dict[str, tuple[Config, Config]] = {}
    seen: dict[tuple[str, str], dict[str, _Seen]] = defaultdict(dict)
    spellings = [repr(trace.config) for trace, _, _ in arrivals]
    for (trace, time, received), given in zip(arrivals, spellings, strict=True):
        if given not in prepared:
            safe = configs.hide_values(trace.config, salt)
            prepared[given] = safe, configs.bounded(configs.flatten(safe))
        _merge(seen[trace.service, trace.environment], given, _Seen(prepared[given][1], time, time, received, 1))
    names = {series: _record(db, *series, seen[series], cap) for series in sorted(seen)}
    assigned = []
    for (trace, _, _), given in zip(arrivals, spellings, strict=True):
        hidden, variant = prepared[given][0], names[trace.service, trace.environment][given]
        assigned.append((trace if hidden == trace.config else replace(trace, config=hidden), variant))
    return assigned


def config_of(db: sa.Connection, service: str, environment: str, variant: str) -> dict[str, Any]:
    """Without the keys that have been ignored."""
    config = db.scalar(
        sa.select(variants.c.config).where(of_series(variants, service, environment), variants.c.variant == variant)
    )
    ignored = db.scalars(sa.select(ignored_keys.c.key).where(of_series(ignored_keys, service, environment)))
    return configs.without(config or {}, set(ignored))


def newest(db: sa.Connection, now: float) -> set[tuple[str, str, str]]:
    """Each service's latest variant, if it came within the last day."""
    young = sa.select(variants.c.service, variants.c.environment, variants.c.variant).where(
        variants.c.first_seen > now - _RECENT_SECONDS
    )
    rows = db.execute(young.order_by(variants.c.first_seen))
    return set({(service, environment): (service, environment, name) for service, environment, name in rows}.values())


def _record(db: sa.Connection, service: str, environment: str, seen: dict[str, _Seen], cap: int) -> dict[str, str]:
    """Returns the variant for each key of `seen`."""
    series = {"service": service, "environment": environment}
    now = max(item.last_seen for item in seen.values())
    in_force = of_series(ignored_keys, service, environment) & (ignored_keys.c.until > now)
    ignored = set(db.scalars(sa.select(ignored_keys.c.key).where(in_force)))
    own = of_series(variants, service, environment)
    wanted = _grouped(list(seen.values()), ignored)
    known = set(db.scalars(sa.select(variants.c.variant).where(own, variants.c.variant.in_(wanted))))
    turned_away: set[str] = set()
    if wanted.keys() - known:
        rows = db.execute(variants.select().where(own, variants.c.last_seen > now - _RECENT_SECONDS))
        stored = [_Seen(row.config, row.first_seen, row.last_seen, None, row.traces) for row in rows]
        while len(crowd := _crowd(_grouped([*stored, *seen.values()], ignored), now, cap)) > cap:
            key = configs.most_varied_key([item.config for item in crowd.values()])
            if key is None:
                turned_away = set(list(crowd)[cap:]) - _grouped(stored, ignored).keys() - known
                break
            ignored.add(key)
            log.warning("%s", ignored_warning(service, environment, key))
            row = insert(db, ignored_keys).values(**series, key=key, until=now + IGNORED_SECONDS)
            db.execute(row.on_conflict_do_update(index_elements=[*series, "key"], set_={"until": row.excluded.until}))

    names: dict[str, str] = {}
    totals: dict[str, _Seen] = {}
    for given, item in seen.items():
        config = configs.without(item.config, ignored)
        name, config = (OVERFLOW, {}) if variant_of(config) in turned_away else (variant_of(config), config)
        names[given] = name
        _merge(totals, name, replace(item, config=config))
    db.execute(_upsert(db), [series | {"variant": name} | vars(totals[name]) for name in sorted(totals)])
    return names


def ignored_warning(service: str, environment: str, key: str) -> str:
    return (
        f"The config key {key!r} of {service!r} ({environment!r}) has too many values, so it no longer tells variants"
        " apart. Take it out of the config, or raise GROUNDWATCH_MAX_VARIANTS."
    )


def _grouped(items: Sequence[_Seen], ignored: set[str]) -> dict[str, _Seen]:
    groups: dict[str, _Seen] = {}
    for item in items:
        config = configs.without(item.config, ignored)
        _merge(groups, variant_of(config), replace(item, config=config))
    return groups


def _crowd(groups: dict[str, _Seen], now: float, cap: int) -> dict[str, _Seen]:
    """The variants that count against the cap. Deploys that served in turn don't, unless they come as a flood."""
    recent = {name: item for name, item in groups.items() if item.last_seen > now - _RECENT_SECONDS}
    if len(recent) > 5 * cap:
        return recent
    births = sorted(item.first_seen for item in recent.values())
    return {
        name: item
        for name, item in recent.items()
        if item.traces < _FEW_TRACES
        or bisect_left(births, item.last_seen) - bisect_right(births, item.first_seen) > 2
        or item.last_seen >= births[-1]
    }


def _merge(groups: dict[str, _Seen], name: str, item: _Seen) -> None:
    groups[name] = groups[name] + item if name in groups else item


def _upsert(db: sa.Connection) -> sa.Insert:
    statement = insert(db, variants)
    old, new = variants.c, statement.excluded
    seen = {
        "first_seen": sa.case((new.first_seen < old.first_seen, new.first_seen), else_=old.first_seen),
        "last_seen": sa.case((new.last_seen > old.last_seen, new.last_seen), else_=old.last_seen),
        "last_received": sa.case(
            (new.last_received > sa.func.coalesce(old.last_received, 0), new.last_received), else_=old.last_received
        ),
        "traces": old.traces + new.traces,
    }
    return statement.on_conflict_do_update(index_elements=list(variants.primary_key), set_=seen)

"""Queries that give the same answer with one monitor or several.

Every replica exports the same totals from the database, so they are merged with `max` before anything is summed.
"""

from collections.abc import Iterable

from groundwatch_dashboards.metrics import Metric

INSTALLATION = ("namespace", "job")
"""Labels that Prometheus adds. They keep two installations apart, and let Alertmanager route by namespace."""


def select(metric: Metric, *matchers: str) -> str:
    return f"{metric.name}{{{', '.join(matchers)}}}" if matchers else metric.name


def by(operator: str, labels: Iterable[str], query: str) -> str:
    return f"{operator} by ({', '.join(labels)}) ({query})"


def across_replicas(metric: Metric, query: str, operator: str = "max") -> str:
    return by(operator, (*INSTALLATION, *metric.labels), query)


def current(metric: Metric, *matchers: str) -> str:
    return across_replicas(metric, select(metric, *matchers))


def per_second(metric: Metric, window: str, *matchers: str) -> str:
    return across_replicas(metric, f"rate({select(metric, *matchers)}[{window}])")


def growth(metric: Metric, window: str, *matchers: str) -> str:
    """How much a counter grew. `increase` would lose the part that a replaced pod saw; these totals never reset."""
    samples = f"{select(metric, *matchers)}[{window}]"
    highest = across_replicas(metric, f"max_over_time({samples})")
    lowest = across_replicas(metric, f"min_over_time({samples})", "min")
    return f"{highest} - {lowest}"


def share(part: str, whole: str) -> str:
    """No value when there is nothing to divide by, rather than 0% or NaN."""
    return f"{part} / ({whole} > 0)"

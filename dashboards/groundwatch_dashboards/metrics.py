"""Every metric, declared once. The monitor exports these; boards and rules are written in terms of them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    name: str
    help: str
    labels: tuple[str, ...] = ()

    @property
    def is_counter(self) -> bool:
        return self.name.endswith("_total")


VARIANT = ("service", "environment", "variant")
RATE = (*VARIANT, "judge", "check")

TRACES = Metric(
    "groundwatch_traces_total",
    "Traces, each counted once, as scored, sampled_out or unscorable.",
    (*VARIANT, "outcome"),
)
UNSCORABLE = Metric("groundwatch_unscorable_total", "Traces that could not be scored, by reason.", (*VARIANT, "reason"))
CHECKED = Metric(
    "groundwatch_checked_total",
    "What a check's rate is out of: claims, citations or traces, weighted for sampling.",
    RATE,
)
FAILED = Metric("groundwatch_failed_total", "What the judge flagged among those, weighted for sampling.", RATE)
ANSWERS = Metric("groundwatch_answers_total", "Answers that a check was applied to, weighted for sampling.", RATE)
FAILED_ANSWERS = Metric(
    "groundwatch_failed_answers_total", "Answers with the check's failure, weighted for sampling.", RATE
)
JUDGE_SECONDS = Metric("groundwatch_judge_seconds_total", "Time that scorers spent judging.")
JUDGED = Metric("groundwatch_judged_total", "Traces that they judged in that time.")
EVENTS = Metric(
    "groundwatch_pipeline_events_total",
    "What else the pipeline counts, such as OpenTelemetry traces that held no question.",
    ("event", "reason"),
)
VARIANT_STARTED = Metric(
    "groundwatch_variant_start_time_seconds",
    "When a variant's first trace happened, and how its config differs from the variant before.",
    (*VARIANT, "changed"),
)
REGRESSION = Metric(
    "groundwatch_regression",
    "1 for each check that is firing. The checks of one change share an incident, and one of them leads it.",
    (*VARIANT, "incident", "leading", "check", "kind", "changed", "cause", "link"),
)
PENDING = Metric("groundwatch_pending_traces", "Assembled traces that wait for a scorer.")
PENDING_AGE = Metric("groundwatch_pending_oldest_age_seconds", "How long the oldest of them has waited; 0 with none.")
BUS_UP = Metric("groundwatch_bus_up", "1 if the monitor could reach the bus during this scrape.")
LAG = Metric("groundwatch_bus_lag_records", "Records of a topic that its readers have not finished.", ("topic",))
LAG_AGE = Metric("groundwatch_bus_lag_seconds", "The age of the oldest of those records; 0 with none.", ("topic",))
DEAD_LETTERS = Metric("groundwatch_dead_letters", "Records that were set aside and have not been replayed.")
INFO = Metric("groundwatch_info", "1, with the monitor's version and the address of its pages.", ("version", "url"))

METRICS = tuple(value for value in list(globals().values()) if isinstance(value, Metric))

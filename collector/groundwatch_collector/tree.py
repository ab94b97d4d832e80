"""The steps of one OpenTelemetry trace, linked to their parents."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from groundwatch_collector import conventions
from groundwatch_collector._json import is_broken, parse
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import CUT, Kind, Step

# Also ends the walk when parent ids form a loop.
_MAX_ANCESTORS = 64
_MAX_RETRIEVALS = 20


class Tree:
    def __init__(self, spans: list[Span]) -> None:
        _mark_cut_values(spans)
        self.steps = [
            conventions.read(span) for span in sorted(spans, key=lambda span: (span.start, -span.end, span.id))
        ]
        by_id = {step.span.id: step for step in self.steps}
        self.children: dict[Step, list[Step]] = defaultdict(list)
        self.tops: list[Step] = []
        for step in self.steps:
            step.parent = by_id.get(step.span.parent)
            (self.children[step.parent] if step.parent else self.tops).append(step)
        self.whole = bool(self.tops) and all(top.span.entry or not top.span.parent for top in self.tops)
        """Whether every span leads up to one where the request began. Leaves may still be missing."""
        self.calls = self._innermost_calls()
        self.retrievals = [step for step in self.steps if step.kind is Kind.RETRIEVAL]
        self._retrievals_under: dict[Step, list[Step]] = defaultdict(list)
        for retrieval in self.retrievals:
            for ancestor in ancestors(retrieval):
                self._retrievals_under[ancestor].append(retrieval)

    def retrievals_before(self, call: Step) -> list[Step]:
        """Those on the call's own branch, where there are any: a neighbour may be answering another question."""
        for group in (*(self._retrievals_under.get(ancestor, []) for ancestor in ancestors(call)), self.retrievals):
            last = bisect_right(group, call.span.start, key=lambda step: step.span.start)
            latest = group[max(last - _MAX_RETRIEVALS, 0) : last]
            # A retriever that is still running made this call itself, to rewrite or to rank.
            if done := [step for step in latest if step not in ancestors(call)]:
                return sorted(done, key=lambda step: (step.span.end, -step.span.start))
        return []

    def siblings_before(self, step: Step) -> Iterator[Step]:
        """The few that ran just before it, latest first."""
        siblings = self.children[step.parent] if step.parent else []
        place = bisect_left(siblings, step.span.start, key=lambda sibling: sibling.span.start)
        return reversed(siblings[max(place - 3, 0) : place])

    def _innermost_calls(self) -> list[Step]:
        """One step for each call, though a framework and the client beneath it may both report it."""
        calls = [step for step in self.steps if step.kind is Kind.CALL]
        wrappers = set()
        for call in calls:
            if (outer := call.parent) and outer.kind is Kind.CALL:
                wrappers.add(outer)
                _fill_gaps(call, outer)
        return [call for call in calls if call not in wrappers]


def ancestors(step: Step) -> list[Step]:
    """Nearest first."""
    found: list[Step] = []
    while step.parent and len(found) < _MAX_ANCESTORS:
        step = step.parent
        found.append(step)
    return found


def _fill_gaps(inner: Step, outer: Step) -> None:
    if outer.prompt and not (inner.prompt and inner.prompt_whole) and outer.prompt_whole:
        inner.prompt, inner.prompt_whole, inner.prompt_ends = outer.prompt, True, True
    for name in ("answer", "variables", "finish_reason", "input_tokens", "output_tokens"):
        if getattr(inner, name) in (None, {}):
            setattr(inner, name, getattr(outer, name))
    inner.config |= {key: value for key, value in outer.config.items() if inner.config.get(key) is None}


def _mark_cut_values(spans: list[Span]) -> None:
    """A length limit leaves no count behind, but every value that it cut is as long as the trace's longest."""
    longest = max(span.longest for span in spans)
    places = [(span.attributes, key) for span in spans if span.longest == longest for key in span.longest_keys]
    places = [(attributes, key) for attributes, key in places if isinstance(attributes.get(key), str)]
    values = {attributes[key] for attributes, key in places}
    power_of_two = longest & (longest - 1) == 0
    likely_limit = longest >= 1000 and (power_of_two or longest % 500 == 0)
    possible_limit = longest >= 100 and (power_of_two or longest % 50 == 0)
    if (
        any(map(is_broken, values))
        or (possible_limit and len(values) > 1)
        or (likely_limit and any(value[-1:].isalnum() for value in values))
    ):
        for attributes, key in places:
            if is_broken(attributes[key]) or parse(attributes[key]) is attributes[key]:
                attributes[key] += CUT

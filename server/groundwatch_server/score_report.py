"""What `groundwatch score` prints after the traces."""

from collections import Counter, defaultdict

from rich.console import Group, RenderableType
from rich.text import Text

from groundwatch_scorers.score import Score
from groundwatch_server.rates import SIGNALS, Counts, signal_label, signal_unit, tallies
from groundwatch_server.terminal import rate_in_words, table


class Totals:
    """Takes scores one at a time, so a file of any length fits."""

    def __init__(self) -> None:
        self.scored = 0
        self.failing = 0
        self.unscorable: Counter[str] = Counter()
        self._counts: dict[str, Counts] = defaultdict(Counts)

    def add(self, score: Score) -> None:
        self.scored += score.scored
        self.failing += bool(score.failures)
        if score.reason:
            self.unscorable[score.reason] += 1
        for signal, tally in tallies(score).items():
            self._counts[signal].add(tally)

    def __str__(self) -> str:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in self.unscorable.most_common())
        unscorable = f"; {self.unscorable.total():,} unscorable and in no rate ({reasons})" if reasons else ""
        return f"{self.scored:,} scored, {self.failing:,} with a failure{unscorable}"

    def view(self, judge: str) -> RenderableType:
        rates = table(f"Rates, as flagged by judge {judge}", "Check", "Rate (95% interval)", "Failed", "Of answers")
        rates.add_column("Out of")
        for signal in SIGNALS:
            rate, share = self._counts[signal].rate, self._counts[signal].answer_share
            rates.add_row(
                signal_label(signal),
                rate_in_words(rate),
                f"{rate.failed:,.0f} / {rate.out_of:,.0f}",
                "no data" if share.value is None else f"{share.value:.1%}",
                Text(signal_unit(signal), "dim"),
            )
        return Group(Text(str(self), "bold"), "", rates)

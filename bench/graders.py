"""The graders against public labels, on groups that nothing was fitted on.

python -m bench.graders --data ../shared
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from bench.judge_data import Row, held_out, load
from groundwatch import AnswerStatus, Trace
from groundwatch_scorers import Scorer

Pairs = Iterator[tuple[bool, float]]
"""Each label, with the judge's probability or verdict."""


def claims(scorer: Scorer, row: Row) -> Pairs:
    found = [claim.span for claim in scorer.open_case(Trace.from_dict(row)).claims]
    for label in row["labels"]["claims"]:
        start, end = label["span"]
        yield label["checkworthy"], any(first < end and start < last for first, last in found)


def refusals(scorer: Scorer, row: Row) -> Pairs:
    if "answerable" in row["labels"] and row["labels"]["answerable"] is not None:
        status = scorer.score(Trace(row["answer"], query=row["query"], context=())).answer_status
        yield not row["labels"]["answerable"], status is AnswerStatus.INSUFFICIENT_CONTEXT


def answerability(scorer: Scorer, row: Row) -> Pairs:
    score = scorer.score(replace(Trace.from_dict(row), answer="I don't know."))
    yield not row["labels"]["answerable"], score.context_lacks_answer_probability or 0


def conflicts(scorer: Scorer, row: Row) -> Pairs:
    score = scorer.score(
        replace(Trace.from_dict(row), answer=row["reference"][0] if row["reference"] else "I don't know.")
    )
    yield row["labels"]["conflict"], bool(score.conflicts)


MEASURES: list[tuple[str, str, Callable[[Scorer, Row], Pairs]]] = [
    ("a sentence holds a claim", "claimify", claims),
    ("the answer declines", "mtrag_un", refusals),
    ("the context lacks the answer", "clapnq", answerability),
    ("the context lacks the answer", "squad2", answerability),
    ("the context lacks the answer", "klue_mrc", answerability),
    ("the passages conflict", "wikicontradict", conflicts),
    ("the passages conflict", "rag_conflicts", conflicts),
]


def describe(pairs: list[tuple[bool, float]]) -> str:
    labels, found = [label for label, _ in pairs], [value >= 0.5 for _, value in pairs]
    hits = sum(label and flag for label, flag in zip(labels, found, strict=True))
    text = f"found {hits} of {sum(labels)}"
    if all(labels):
        return text
    text += f", with {sum(found) - hits} false of {len(labels) - sum(labels)}"
    text += f"; balanced accuracy {100 * balanced_accuracy_score(labels, found):.0f}"
    graded = any(0 < value < 1 for _, value in pairs)
    return f"{text}, AUC {roc_auc_score(labels, [value for _, value in pairs]):.2f}" if graded else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--rows", type=int, default=80, help="the most rows of each file, evenly spaced")
    arguments = parser.parse_args()
    scorer = Scorer.load()
    print(f"Judge {scorer.version}")
    for what, name, measure in MEASURES:
        rows = [row for row in load(arguments.data, name) if held_out(row["group"])]
        chosen = (
            [rows[n * len(rows) // arguments.rows] for n in range(arguments.rows)]
            if len(rows) > arguments.rows
            else rows
        )
        print(f"{what:<30}{name:<16}{describe([pair for row in chosen for pair in measure(scorer, row)])}", flush=True)


if __name__ == "__main__":
    main()

"""All six checks on one core, beside the same entailment model through transformers; memory, start and scaling."""

import argparse
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from bench.judge_data import TORCH_PYTHON, held_out, load, read_rows, through_transformers
from groundwatch import Trace
from groundwatch_scorers import Scorer
from groundwatch_scorers.models import ENTAILMENT
from groundwatch_scorers.text import sentences

_START = """
from groundwatch import Passage, Trace
from groundwatch_scorers import Scorer
Scorer.load().score(Trace("We open at nine.", query="When?", context=(Passage("1", "Doors open at 9 a.m."),)))
"""


def seconds_each(scorer: Scorer, traces: Sequence[Trace]) -> float:
    start = time.process_time()
    for trace in traces:
        score = scorer.score(trace)
        assert score.scored, score.detail
    return (time.process_time() - start) / len(traces)


def baseline_seconds_each(traces: Sequence[Trace], sample: int, python: Path) -> float:
    """Each sentence against the whole context. A random sample of the pairs is timed, as all would take minutes."""
    pairs = [
        (" ".join(passage.text for passage in trace.context or ()), trace.answer[start:end])
        for trace in traces
        for start, end in sentences(trace.answer)
    ]
    timed = random.Random(0).sample(pairs, min(sample, len(pairs)))
    return through_transformers(ENTAILMENT.files(), timed, python)["seconds"] / len(timed) * len(pairs) / len(traces)


def joined(traces: Sequence[Trace]) -> Trace:
    passages = [passage for trace in traces for passage in trace.context or ()]
    context = tuple(replace(passage, id=str(n)) for n, passage in enumerate(passages, 1))
    return replace(traces[0], answer="\n\n".join(trace.answer for trace in traces), context=context)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--traces", type=int, default=200)
    parser.add_argument("--baseline-pairs", type=int, default=40)
    parser.add_argument("--torch-python", type=Path, default=TORCH_PYTHON)
    arguments = parser.parse_args()
    rows = [row for row in load(arguments.data, "ragtruth_qa") if held_out(row["group"])]
    # Answers to one question share passages, whose relevance would be remembered.
    rows = list({row["group"]: row for row in random.Random(0).sample(rows, len(rows))}.values())
    traces = [Trace.from_dict(row) for row in rows[: arguments.traces]]
    cases = read_rows(arguments.data / "cases" / "workplace.jsonl")
    korean = [Trace.from_dict(case) for case in cases if case["language"] == "ko" and "[" in case["answer"]]

    scorer = Scorer.load()
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", _START], check=True)
    print(f"Warm start, to the first score: {time.perf_counter() - start:.1f} s")

    ours = seconds_each(scorer, traces)
    print(f"RAGTruth QA, {len(traces)} traces: {1 / ours:.1f} a core-second ({ours * 1000:.0f} ms each)")
    print(f"Cited Korean answers, {len(korean)} traces: {1 / seconds_each(scorer, korean):.1f} a core-second")
    tens = [joined(traces[start : start + 10]) for start in range(0, 50, 10)]
    print(f"Ten times the context and answer: {seconds_each(scorer, tens) / ours:.1f} times as long")
    print(f"Memory after all that: {psutil.Process().memory_info().rss / 1e9:.2f} GB")

    if not arguments.torch_python.exists():
        sys.exit(f"The baseline needs {arguments.torch_python}; `make test-reference` installs it.")
    theirs = baseline_seconds_each(traces, arguments.baseline_pairs, arguments.torch_python)
    print(f"transformers, each sentence against the whole context: {1 / theirs:.3f} a core-second")
    print(f"Groundwatch is {theirs / ours:.0f} times as fast")


if __name__ == "__main__":
    main()

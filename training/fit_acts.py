"""Fits the model that tells claims from refusals, referrals, questions, disclosures and courtesies.

    python -m training.fit_acts --data ../shared

The sentences in `training/sentences` are model-written and model-labelled. The public files add real wordings.
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report

from bench.judge_data import held_out, load
from groundwatch_scorers.answer import References
from groundwatch_scorers.answer.acts import BUCKETS, SURE, WEIGHTS, Act, features, guess_act, meaning
from groundwatch_scorers.answer.layout import Form, Sentence, read_layout
from groundwatch_scorers.models import Reranker
from groundwatch_scorers.text import is_korean, normalise
from training.cache import cached_models
from training.handbooks import read_handbooks
from training.support.policies import topics
from training.wordings import fill, templates

# These label the public answers, whose models word each act in few ways; sentences that are in doubt are left out.
_PLAIN_REFUSAL = re.compile(
    r"^(?:\w+, )?(?:unable to answer|(?:the |these )?(?:given |provided )?(?:passages?|documents?)(?: \d| provided"
    r"| given)? "
    r"(?:do|does) not (?:provide|mention|contain|specify|include|give|offer)|there is no (?:\w+ )?(?:information"
    r"|mention)"
    r"|none of the (?:\w+ )?passages|I (?:do not|don't) (?:have|know)|I(?: am|'m) unable|I cannot (?:answer|provide))",
    re.IGNORECASE,
)
_PLAIN_COURTESY = re.compile(
    r"^(?:sure\b.{0,40}$|I hope|let me know|please let me know|that's an? (?:\w+ ){1,2}question|by following these"
    r"|(?:based on [^,]+, )?here(?: is|'s| are) .*:$)",
    re.IGNORECASE,
)
_IN_DOUBT = re.compile(
    r"\b(?:I|me|my|unable|information|consult\w*|contact|please|here|these steps|sorry|answer|question)\b"
    r"|passage.*\bnot?\b|\bnot?\b.*passage|[?:]$",
    re.IGNORECASE,
)


class Example(NamedTuple):
    text: str
    act: Act
    weight: float
    group: str


def written(rng: random.Random) -> Iterator[Example]:
    for act in Act:
        for template in templates(act):
            copies = 6 if "{" in template else 1
            for _ in range(copies):
                yield Example(fill(template, rng), act, 6 / copies**0.8, template)
    for handbook in read_handbooks():
        for text in handbook.statements():
            for sentence in _sentences(text):
                yield Example(sentence.text, Act.CLAIM, 2 if is_korean(text) else 1, handbook.name)
    for topic in topics():
        for _, (text,) in topic.written("+!"):
            yield Example(text, Act.CLAIM, 0.3, "")


def public(shared: Path, rng: random.Random) -> Iterator[Example]:
    for name, share in (("ragtruth_qa", 0.5), ("claimify", 0.5), ("mtrag_un", 1), ("mtrag_human_eval", 0.5)):
        for row in load(shared, name):
            if held_out(row["group"]):
                continue
            kind = row.get("meta", {}).get("answerability")
            for n, sentence in enumerate(_sentences(row["answer"])):
                act = _public_act(sentence, kind if n == 0 or kind == "UNDERSPECIFIED" else None)
                if act and (act is not Act.CLAIM or rng.random() < share):
                    yield Example(sentence.text, act, 0.12 if act is Act.CLAIM else 0.3, "")
    for row in load(shared, "klue_nli") + load(shared, "klue_mrc"):
        if not held_out(row["group"]) and row["answer"] and not row["meta"].get("has_refusal_phrase"):
            yield Example(row["answer"], Act.CLAIM, 0.2, "")


def _public_act(sentence: Sentence, kind: str | None) -> Act | None:
    text = sentence.text
    if kind == "UNDERSPECIFIED" and text.endswith("?"):
        return Act.ASKING_BACK
    if _PLAIN_REFUSAL.search(text) or (kind == "UNANSWERABLE" and re.search(r"\bI\b.*(?:not|n't)", text)):
        return None if re.search(r"\b(?:but|however)\b", text[20:]) else Act.REFUSAL
    if _PLAIN_COURTESY.search(text):
        return Act.COURTESY
    return None if _IN_DOUBT.search(text) or sentence.form is Form.HEADING else Act.CLAIM


def _sentences(text: str) -> list[Sentence]:
    return read_layout(normalise(text), References(())).sentences


def _matrix(examples: list[Example]) -> csr_matrix:
    buckets, values = zip(*(features(example.text) for example in examples), strict=True)
    starts = np.cumsum([0, *map(len, buckets)])
    return csr_matrix((np.concatenate(values), np.concatenate(buckets), starts), (len(examples), BUCKETS))


def fit(examples: list[Example], reranker: Reranker) -> dict[str, np.ndarray]:
    acts = np.array([list(Act).index(example.act) for example in examples])
    weights = np.array([example.weight for example in examples])
    matrix = _matrix(examples)
    wording = LogisticRegression(C=10, max_iter=300).fit(matrix, acts, weights)
    # The probe meets only doubtful wording, so of the public claims it is shown those, and a sample of the rest.
    doubtful = wording.predict_proba(matrix)[:, 0] < SURE
    shown = [n for n, example in enumerate(examples) if example.group or doubtful[n] or n % 8 == 0]
    meanings = np.array([meaning(examples[n].text, reranker) for n in shown])
    centre, spread = meanings.mean(axis=0), meanings.std(axis=0)
    probe = LogisticRegression(C=0.03, max_iter=300).fit(
        (meanings - centre) / spread, acts[shown], np.sqrt(weights[shown])
    )
    faint = abs(wording.coef_.T).max(axis=1, keepdims=True) < 0.01
    return {
        "weights": np.where(faint, 0, wording.coef_.T).astype(np.float16),
        "bias": wording.intercept_.astype(np.float32),
        "probe": (probe.coef_ / spread).T.astype(np.float32),
        "probe_bias": (probe.intercept_ - (probe.coef_ / spread) @ centre).astype(np.float32),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--check", action="store_true", help="write nothing; report on sentences left out of the fit")
    arguments = parser.parse_args()
    rng = random.Random(0)
    reranker = cached_models().reranker
    examples = [*written(rng), *dict.fromkeys(public(arguments.data, rng))]
    unseen = {example for example in examples if arguments.check and example.group and held_out(example.group)}
    model = fit([example for example in examples if example not in unseen], reranker)
    if arguments.check:
        with mock.patch("groundwatch_scorers.answer.acts._model", lambda: model):
            pairs = [(example.act, guess_act(example.text, reranker=reranker).act) for example in unseen]
        print(classification_report(*zip(*pairs, strict=True)))
    else:
        np.savez_compressed(WEIGHTS, **model)
        print(f"Fitted on {len(examples)} sentences; wrote {WEIGHTS.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()

"""Makes the claim support weights: `python -m training.support --data ../shared`.

The adapters take 75 minutes on one core with bfloat16 instructions, and the PyTorch environment that
`make test-reference` installs. The rest takes up to an hour, and less once the models' outputs are cached in
`.bench/`. New adapters outdate the graders' heads: run `training.fit_checks` next.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from groundwatch_scorers.models import ENTAILMENT
from groundwatch_scorers.support._weights import WEIGHTS
from training.cache import cached_models
from training.support.adapters import fit_entailment, fit_skimmer
from training.support.cases import Case, examine
from training.support.descent import Arrays
from training.support.examples import all_examples, questions
from training.support.heads import Finding, fit_head, read
from training.support.tagger import fit_taggers

UNADAPTED = f"{ENTAILMENT.repository}@{ENTAILMENT.revision}"
"""Named as a user would name a model, it stands in for theirs."""


def found(cases: Sequence[Case], risks: Sequence[np.ndarray], entailment: str | None) -> list[Finding]:
    models = cached_models(entailment)
    fresh = examine((case.example for case in cases), models)
    return [finding for case, own in zip(fresh, risks, strict=True) for finding in read(case, own)]


def save(networks: dict[str, list[Arrays]]) -> None:
    arrays = {
        f"{network}/{number}/{name}": np.asarray(array, np.float16 if network == "tagger" else np.float32)
        for network, members in networks.items()
        for number, member in enumerate(members)
        for name, array in member.items()
    }
    np.savez_compressed(WEIGHTS, allow_pickle=False, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--keep-adapters", action="store_true", help="fit only the tagger and the heads")
    arguments = parser.parse_args()
    models = cached_models()
    cases = examine(all_examples(arguments.data, models.reranker), models)
    taggers, risks = fit_taggers(cases, models.embeddings)

    def part(for_heads: bool) -> tuple[list[Case], list[np.ndarray]]:
        chosen = [n for n, case in enumerate(cases) if case.example.for_heads == for_heads]
        return [cases[n] for n in chosen], [risks[n] for n in chosen]

    if not arguments.keep_adapters:
        fit_skimmer(*part(for_heads=False))
        fit_entailment(part(for_heads=False)[0], list(questions(arguments.data)))
    adapted, unadapted = (found(*part(for_heads=True), model) for model in (None, UNADAPTED))
    heads = {head: fit_head(adapted, head) for head in ("unread", "skimmed", "close")}
    save({"tagger": taggers, "close, with no adapter": fit_head(unadapted, "close")} | heads)


if __name__ == "__main__":
    main()

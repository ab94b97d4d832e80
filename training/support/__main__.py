"""Makes the claim support weights: `python -m training.support --data ../shared`.

About half an hour on one core at first, and five minutes once the models' outputs are cached in `.bench/`.
"""

import argparse
from pathlib import Path

import numpy as np

from training.cache import cached_models
from training.support.examples import all_examples
from training.support.fitting import examine, fit_heads, fit_taggers, read

WEIGHTS = Path("scorers/groundwatch_scorers/support/weights.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    models = cached_models()
    cases = examine(all_examples(parser.parse_args().data, models.reranker), models)
    taggers, risks = fit_taggers(cases)
    networks = {"tagger": taggers} | fit_heads(read(cases, risks))[0]
    arrays = {
        f"{network}/{number}/{name}": np.asarray(array, np.float16 if network == "tagger" else np.float32)
        for network, members in networks.items()
        for number, member in enumerate(members)
        for name, array in member.items()
    }
    np.savez_compressed(WEIGHTS, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()

"""The fitted weights, made by `python -m training.support`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from groundwatch_scorers.support._examiner import Opinions
from groundwatch_scorers.support._networks import Parameters, Wording, findings, tag, weigh
from groundwatch_scorers.support._statement import Statement

WEIGHTS = Path(__file__).with_name("weights.npz")
_PROSE_WORDS = 12
_SKIMMER_SHARE = 0.4
_EVEN_SKIM = -1.8
"""The skimmer's log-odds at which a long claim, standing alone, is as likely to fail as not."""


class Weights:
    """Arrays are named `network/member/parameter`. A network's members are averaged."""

    def __init__(self, builtin_model: bool) -> None:
        members: dict[tuple[str, str], dict[str, np.ndarray]] = defaultdict(dict)
        for name, array in np.load(WEIGHTS).items():
            network, member, parameter = name.split("/")
            members[network, member][parameter] = array.astype(np.float32)
        self._networks: dict[str, list[Parameters]] = defaultdict(list)
        for (network, _), parameters in members.items():
            self._networks[network].append(parameters)
        if not builtin_model:
            self._networks["close"] = self._networks["close, with no adapter"]

    def risks(self, wording: Wording) -> np.ndarray:
        return np.asarray(np.mean([tag(member, wording)[0] for member in self._networks["tagger"]], axis=0))

    def weigh(self, opinions: Opinions, answer: Sequence[Statement]) -> np.ndarray:
        head, known = findings(opinions, answer)
        outputs: np.ndarray = np.mean([weigh(member, known) for member in self._networks[head]], axis=0)
        # The head learnt mostly from short claims about rules. The skimmer is more at home with one long sentence.
        if opinions.skim is not None and len(answer) == 1 and len(answer[0].words) >= _PROSE_WORDS:
            outputs[0] += _SKIMMER_SHARE * (opinions.skim - _EVEN_SKIM - outputs[0])
        return outputs

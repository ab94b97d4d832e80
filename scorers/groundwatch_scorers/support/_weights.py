"""The fitted weights, made by `python -m training.support`."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from groundwatch_scorers.support._examiner import Look
from groundwatch_scorers.support._networks import Parameters, Wording, closest, states, tag, weigh


class Weights:
    """Arrays are named `network/member/parameter`. A network's members are averaged."""

    def __init__(self, builtin_model: bool) -> None:
        data = files(__package__).joinpath("weights.npz").read_bytes()
        self.version = hashlib.sha256(data).hexdigest()[:12]
        self._builtin_model = builtin_model
        members: dict[tuple[str, str], dict[str, np.ndarray]] = defaultdict(dict)
        for name, array in np.load(io.BytesIO(data)).items():
            network, member, parameter = name.split("/")
            members[network, member][parameter] = array.astype(np.float32)
        self._networks: dict[str, list[Parameters]] = defaultdict(list)
        for (network, _), parameters in members.items():
            self._networks[network].append(parameters)

    def risks(self, wording: Wording) -> np.ndarray:
        return np.asarray(np.mean([tag(member, wording)[0] for member in self._networks["tagger"]], axis=0))

    def weigh(self, findings: np.ndarray, looks: Sequence[Look], close: bool) -> np.ndarray:
        head = "unread" if not looks else "close" if close else "skimmed"
        if looks and self._builtin_model:
            inner = states(closest(looks))
            findings = np.hstack(
                [findings, *(inner @ probe["out"] + probe["bias"] for probe in self._networks["probe"])]
            )
            head += " and probed"
        return np.asarray(np.mean([weigh(member, findings) for member in self._networks[head]], axis=0))

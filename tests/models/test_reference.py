import numpy as np
import pytest

from bench.judge_data import through_transformers
from groundwatch_scorers.models import ENTAILMENT, RERANKER, SKIMMER
from groundwatch_scorers.models._encoder import Encoder
from groundwatch_scorers.models._prepare import prepare

pytestmark = pytest.mark.reference

PAIRS = [
    ("연차휴가는 사용일 3일 전까지 신청하여야 한다.", "연차는 당일에 신청해도 됩니다."),
    ("Orders over $50 ship free.", "5만 원이 넘으면 배송비가 없습니다."),
    ("Who approves travel?", "Trips abroad are approved by the division head."),
    # Long enough to use the buckets that far positions share, and to be cut.
    (" ".join(f"Room {n} holds {n * 3} people." for n in range(90)), "Room 2 holds six people."),
]


@pytest.mark.parametrize("model", [ENTAILMENT, SKIMMER, RERANKER], ids=["entailment", "skimmer", "reranker"])
def test_the_graph_gives_the_logits_of_transformers(model, tmp_path):
    expected = np.array(through_transformers(model.files(), PAIRS)["logits"])
    for quantise, tolerance in ((False, 0.01), (True, 0.8)):
        prepare(model.files(), tmp_path, quantise=quantise)
        encoder = Encoder(tmp_path)
        logits = np.concatenate([encoder.run(encoder.tokens.pair(*pair))[0] for pair in PAIRS])
        assert logits == pytest.approx(expected, abs=tolerance)

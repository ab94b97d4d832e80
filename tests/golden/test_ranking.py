import random

import ir_measures
import pytest

from groundwatch import Passage
from groundwatch_scorers.golden import GoldDocument, Metric
from groundwatch_scorers.golden.ranking import context_precision, ranking_metrics


@pytest.mark.parametrize("k", [1, 3, 5, 10])
def test_ranking_metrics_agree_with_ir_measures(k):
    rng, documents = random.Random(k), [f"D{number}" for number in range(12)]
    for _ in range(100):
        ranked, gold = rng.sample(documents, rng.randint(1, 8)), rng.sample(documents, rng.randint(1, 4))
        measures = [ir_measures.R @ k, ir_measures.P @ k, ir_measures.Success @ k, ir_measures.AP]
        run = {"q": {document: -float(rank) for rank, document in enumerate(ranked)}}
        theirs = ir_measures.calc_aggregate(measures, {"q": dict.fromkeys(gold, 1)}, run)
        recall, precision, hit, average_precision = (theirs[measure] for measure in measures)
        # Average precision divides by all relevant documents, and context precision by those retrieved.
        retrieved = len(set(ranked) & set(gold))
        assert ranking_metrics([Passage(id_, "") for id_ in ranked], [GoldDocument(id=id_) for id_ in gold], k) == {
            Metric.RECALL: pytest.approx(recall),
            Metric.PRECISION: pytest.approx(precision),
            Metric.HIT: hit,
            Metric.CONTEXT_PRECISION: pytest.approx(retrieved and average_precision * len(gold) / retrieved),
        }


def test_context_precision_rewards_relevant_passages_that_come_first():
    assert context_precision([True, True, False]) == 1
    assert context_precision([False, True, True]) == pytest.approx(7 / 12)


def test_two_chunks_of_a_gold_document_find_it_once():
    context = [Passage("LEAVE#1", ""), Passage("LEAVE#2", ""), Passage("LEAVE-2025#1", "")]
    metrics = ranking_metrics(context, [GoldDocument(id="LEAVE"), GoldDocument(id="PAY")], k=3)
    assert (metrics[Metric.RECALL], metrics[Metric.PRECISION]) == (1 / 2, 2 / 3)


def test_another_version_of_a_gold_document_is_not_relevant():
    gold = [GoldDocument(id="LEAVE", version="2026")]
    assert ranking_metrics([Passage("LEAVE#1", "", version="2025")], gold, k=1)[Metric.HIT] == 0
    assert ranking_metrics([Passage("LEAVE#1", "", version="2026")], gold, k=1)[Metric.HIT] == 1


def test_an_empty_context_scores_zero_and_no_gold_documents_score_nothing():
    assert set(ranking_metrics([], [GoldDocument(id="LEAVE")], k=5).values()) == {0}
    assert ranking_metrics([Passage("LEAVE", "")], [], k=5) == {}

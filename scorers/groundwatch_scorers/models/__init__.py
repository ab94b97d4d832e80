"""The pretrained models, on ONNX Runtime: two that read a claim beside its evidence, and one that ranks passages."""

import os

# Both libraries read these as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from groundwatch_scorers.errors import ModelUnavailable
from groundwatch_scorers.models._models import (
    Embeddings,
    Entailment,
    EntailmentModel,
    Models,
    Relevance,
    Reranker,
    Skimmer,
    fetch_models,
)
from groundwatch_scorers.models._source import ENTAILMENT, RERANKER, SKIMMER

__all__ = [
    "ENTAILMENT",
    "RERANKER",
    "SKIMMER",
    "Embeddings",
    "Entailment",
    "EntailmentModel",
    "ModelUnavailable",
    "Models",
    "Relevance",
    "Reranker",
    "Skimmer",
    "fetch_models",
]

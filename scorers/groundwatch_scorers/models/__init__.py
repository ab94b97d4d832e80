"""The two pretrained models, on ONNX Runtime: entailment of a claim, and relevance of a passage."""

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
    fetch_models,
)
from groundwatch_scorers.models._source import ENTAILMENT, RERANKER

__all__ = [
    "ENTAILMENT",
    "RERANKER",
    "Embeddings",
    "Entailment",
    "EntailmentModel",
    "ModelUnavailable",
    "Models",
    "Relevance",
    "Reranker",
    "fetch_models",
]

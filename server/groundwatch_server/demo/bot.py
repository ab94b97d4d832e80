"""A handbook chatbot, instrumented with the public SDK. Copy `answer`, and put your own retriever and model in it.

To send its traces somewhere, call this once at start:

    groundwatch.init(service="handbook-bot")
"""

from typing import Any

import groundwatch
from groundwatch_server.demo.generator import generate
from groundwatch_server.demo.retriever import retrieve


def answer(question: str, top_k: int = 4, user_id: str | None = None) -> dict[str, Any]:
    """Returns the passages beside the answer, so that `groundwatch eval --bot` can judge retrieval too."""
    # Whatever may change the answers belongs in the config: an alert names the keys that changed.
    config = {"model": "scripted", "retriever": "bm25", "top_k": top_k}

    with groundwatch.trace(question, config=config, user_id=user_id) as trace:
        passages = retrieve(question, top_k)
        trace.context(passages)  # what the model is given, in order

        text = generate(question, passages)
        trace.answer(text)  # markers such as [1] in the text are read as citations

    return {"id": trace.id, "answer": text, "context": passages, "config": config}

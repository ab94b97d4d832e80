"""A question's context: what its prompt shows, or, when the prompt was lost, what retrieval gave last."""

from contextlib import suppress
from typing import Any

from groundwatch import InvalidTrace, Passage
from groundwatch.wire import RANKING_KEYS
from groundwatch_collector import _shapes, context
from groundwatch_collector._json import as_object
from groundwatch_collector.context import CONTEXT_VARIABLES, Given
from groundwatch_collector.reasons import Reason, Unscorable
from groundwatch_collector.steps import CUT, Document, Step
from groundwatch_collector.tree import ancestors
from groundwatch_collector.turns import SHORTEST_DRAFT_CHARS, Call, Turn

_MAX_NAMED_KEYS = 20


def context_of(turn: Turn, call: Call, answer: str) -> tuple[Passage, ...]:
    """Raises `Unscorable`."""
    step = call.step
    retrievals = [
        item for item in call.retrievals if not turn.scope or turn.scope in ancestors(item)
    ] or call.retrievals
    given = _drafted_from(turn, call, answer) + call.recovered.passages
    if not (step.prompt and step.prompt_whole):
        given = _without_whole_prompt(call, retrievals, given)
    elif not given and not _found_nothing(call, retrievals):
        given = _from_tools(step, retrievals)
    return _numbered(given, _ids(given, retrievals))


def _from_tools(step: Step, retrievals: list[Step]) -> list[Given]:
    results = list(context.tool_results(step))[::-1]
    if not results:
        raise Unscorable(Reason.CONTEXT_NOT_CAPTURED, _why_not_found(retrievals))
    paragraphs = [given for result in results for given in context.recover_from_text(result.document.text or "", [])]
    return paragraphs if len(paragraphs) == len(final_documents(retrievals)) > 0 else results


def _drafted_from(turn: Turn, call: Call, answer: str) -> list[Given]:
    """The passages behind earlier replies that went into the answer, as when it is refined chunk by chunk."""
    found: list[Given] = []
    if len(turn.calls) == 1:
        return found
    shown = [call.said or "", *(message.content for message in call.step.prompt if message.role == "tool")]
    shown += [answer] * (answer != call.step.answer)
    latest = ""
    seen = {given.document.text for given in call.recovered.passages}
    for earlier in reversed(turn.calls[: turn.calls.index(call)]):
        reply = (earlier.step.answer or "").strip()
        if len(reply) >= SHORTEST_DRAFT_CHARS and any(reply in text for text in (latest, *shown)):
            latest = earlier.said or ""
            found[:0] = [given for given in earlier.recovered.passages if given.document.text not in seen]
            seen.update(given.document.text for given in earlier.recovered.passages)
    return found


def _without_whole_prompt(call: Call, retrievals: list[Step], visible: list[Given]) -> list[Given]:
    step = call.step
    listed = final_documents(retrievals)
    for name in CONTEXT_VARIABLES:
        if isinstance(text := step.variables.get(name), str) and text.strip() and CUT not in text:
            return context.recover_from_text(text, listed)
    cut = any(message.content.endswith(CUT) for message in step.prompt)
    if visible and step.span.dropped and not cut:
        return visible  # Whole messages were lost, but not the one with the passages.
    lost = bool(step.prompt or step.span.dropped or not step.prompt_whole)
    if _found_nothing(call, retrievals):
        return []
    if any(item.span.dropped for item in retrievals) or any(CUT in (document.text or "") for document in listed):
        raise Unscorable(Reason.TRUNCATED, "the prompt is not whole, and neither is the retriever's list")
    if not listed or not all(document.text for document in listed):
        if lost:
            raise Unscorable(Reason.TRUNCATED, "the prompt was cut, and no retriever's span has the passages' text")
        raise Unscorable(Reason.CONTENT_NOT_CAPTURED, f"the model call has no prompt, and {_why_not_found(retrievals)}")
    # What is left of the prompt must agree, or something filtered or reordered the list on its way.
    shown = [(given.document.text or "").removesuffix(CUT).strip() for given in visible]
    if len(shown) > len(listed) or not all(text in (doc.text or "") for text, doc in zip(shown, listed, strict=False)):
        raise Unscorable(Reason.TRUNCATED, "the prompt was cut, and what is left differs from the retriever's list")
    labels = [given.label for given in visible]
    numbered = bool(labels) and labels == [str(number) for number in range(1, len(labels) + 1)]
    return [
        Given(Document(doc.id, doc.text, doc.metadata | {"recovered_from": "retriever"}), str(n) if numbered else None)
        for n, doc in enumerate(listed, 1)
    ]


def final_documents(retrievals: list[Step]) -> list[Document]:
    """Each search's results in order, except those that an outer retriever or a later reranker replaced."""
    lists: list[tuple[Step, list[Document]]] = []
    for step in retrievals:
        if step.documents is None:
            continue
        keys = {document.text or document.id for document in step.documents}
        if step.reranks or (keys and keys <= {doc.text or doc.id for _, documents in lists for doc in documents}):
            lists = [
                (other, docs) for other, docs in lists if not step.reranks and not keys & {d.text or d.id for d in docs}
            ]
        lists = [(other, documents) for other, documents in lists if step not in ancestors(other)]
        lists.append((step, step.documents))
    return list({doc.text or doc.id: doc for _, documents in lists for doc in documents}.values())


def _found_nothing(call: Call, retrievals: list[Step]) -> bool:
    known = [step for step in retrievals if step.documents is not None]
    if known and not any(step.span.failed for step in retrievals):
        return not final_documents(known)
    return any(call.step.variables.get(name) in ("", "[]", []) for name in CONTEXT_VARIABLES)


def _why_not_found(retrievals: list[Step]) -> str:
    if not retrievals:
        return "there is no retriever's span, and no passages stand out in the prompt"
    listed = final_documents(retrievals)
    if any(document.text for document in listed):
        return "none of the retrieved passages is in the prompt"
    keys = list(listed[0].metadata) if listed else list(as_object(retrievals[-1].output))
    if set(keys) <= {"score"}:
        return "the retriever's span has no passage text, and no passages stand out in the prompt"
    return f"the retriever's results have no text under a known key; their keys are {', '.join(keys[:_MAX_NAMED_KEYS])}"


def _ids(given: list[Given], retrievals: list[Step]) -> list[str | None]:
    """A retriever that lists ids without text names the passages only if the two lists line up."""
    ids = [item.document.id for item in given]
    if all(ids):
        return ids
    lists = [final_documents(retrievals), *(step.documents or [] for step in reversed(retrievals))]
    lists += [_shapes.documents(step.output) or [] for step in retrievals if step.span.dropped]
    for listed in lists:
        if {item.label for item in given} & {document.id for document in listed if not (document.id or "").isdecimal()}:
            break  # The prompt shows the ids as labels.
        if len(listed) == len(given) and all(map(_could_be, listed, given)):
            return [own or document.id for own, document in zip(ids, listed, strict=True)]
    return ids


def _could_be(listed: Document, given: Given) -> bool:
    same_id = given.document.id in (None, listed.id)
    return same_id and (listed.text is None or listed.text.removesuffix(CUT) in (given.document.text or ""))


def _numbered(given: list[Given], ids: list[str | None]) -> tuple[Passage, ...]:
    passages, taken = [], set()
    for position, (item, known) in enumerate(zip(given, ids, strict=True), 1):
        name = known or item.label or str(position)
        if name in taken:
            name = f"{name}~{position}"
        taken.add(name)
        passages.append(_passage(item, name, position))
    return tuple(passages)


def _passage(given: Given, name: str, position: int) -> Passage:
    text, metadata = (given.document.text or "").replace(CUT, ""), given.document.metadata
    own: dict[str, Any] = {key: metadata[key] for key in RANKING_KEYS if key in metadata}
    for attempt in (own, {key: value for key, value in own.items() if key != "authority_level"}) if own else ():
        rest = {key: value for key, value in metadata.items() if key not in attempt}
        with suppress(InvalidTrace):  # A retriever may use one of our names for something else.
            return Passage.from_dict(
                attempt | {"id": name, "text": text, "label": given.label, "metadata": rest}, position
            )
    return Passage(name, text, given.label, metadata=metadata)

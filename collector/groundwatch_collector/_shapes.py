"""Messages, documents, questions and answers, in the shapes that frameworks serialise them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from groundwatch import Message
from groundwatch_collector._json import as_object, dump, is_broken, parse
from groundwatch_collector.steps import CUT, Document

_ROLES = {
    "human": "user",
    "user": "user",
    "ai": "assistant",
    "assistant": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
    "function_call_output": "tool",
}
_TOOL_CALLS = ("tool_call", "tool_use", "function_call")
_TOOL_RESULTS = ("tool_call_response", "tool_result")
_NOT_SPOKEN = (*_TOOL_CALLS, "reasoning", "thinking", "blob", "image", "uri", "file")

QUESTION_KEYS = ("question", "user_question", "user_query", "user_input", "user_message", "query_str", "query", "input")
_QUESTION_KEYS = (*QUESTION_KEYS, "message", "str_or_query_bundle", "query_bundle", "prompt", "q", "text", "질문")
_ANSWER_KEYS = ("answer", "response", "output", "result", "output_text", "generation", "reply", "content", "text")
_TEXT_KEYS = ("page_content", "pageContent", "content", "text", "chunk", "passage", "document", "body", "snippet")
_ID_KEYS = ("id", "id_", "chunk_id", "node_id", "doc_id", "document_id", "_id")
_LIST_KEYS = ("documents", "docs", "context", "nodes", "source_nodes", "source_documents", "results", "matches", "hits")

_REPR_ID = re.compile(r"(?:<NodeWithScore\(node=\w+\(id_=|Document\(id=)([^,)]{1,200})")
_REPR = re.compile(r"<[\w.]+(?: object|>)|[A-Z]\w+\(\w+=|__REDACTED__$")


def indexed(attributes: Mapping[str, Any], prefix: str) -> dict[int, dict[str, Any]]:
    """Gathers `prefix.N.field` attributes by N, in order. N may start anywhere and have gaps."""
    items: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(prefix) and (place := _index_and_field(key[len(prefix) :])):
            items[place[0]][place[1]] = value
    return dict(sorted(items.items()))


@lru_cache(maxsize=4096)
def _index_and_field(key: str) -> tuple[int, str] | None:
    index, _, field = key.partition(".")
    return (int(index), field) if index.isdecimal() else None


def role_of(name: Any, default: str = "user") -> str:
    return _ROLES.get(str(name).lower(), default)


def text_of(content: Any) -> str:
    """The words of a message's content: a string, or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if not isinstance(content, dict) or content.get("type") in _NOT_SPOKEN:
        return ""
    if content.get("type") in _TOOL_RESULTS:
        result = content.get("response", content.get("result", content.get("content")))
        return text_of(result) if content["type"] == "tool_result" or isinstance(result, str) else dump(result)
    return text_of(first(content, "content", "text", "parts", "blocks", "output", "refusal"))


def first(data: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := data.get(key)) is not None:
            return value
    return None


def _unwrapped(value: Any) -> Any:
    """LangChain keeps an object's fields under `kwargs` or `data`, and LlamaIndex a document under `node`."""
    if isinstance(value, dict):
        for key, marker in (("kwargs", "lc"), ("data", "type"), ("node", "score")):
            if marker in value and isinstance(value.get(key), dict):
                return value | {"id": None} | value[key]
    return value


def messages(value: Any) -> list[Message]:
    value = _unwrapped(parse(value))
    if isinstance(value, dict):
        if isinstance(inner := first(value, "messages", "input", "contents"), list):
            system = text_of(first(value, "system", "instructions"))
            return [Message("system", system)] * bool(system) + messages(inner)
        name = first(value, "role", "type")
        if "role" not in value and str(name) not in _ROLES:
            return []
        content = first(value, "content", "parts", "blocks", "output")
        results = isinstance(content, list) and any(as_object(part).get("type") in _TOOL_RESULTS for part in content)
        # Langfuse lists the tools on offer as tool messages whose content is a schema, which has no words.
        return [Message("tool" if results else role_of(name), text_of(content))]
    if not isinstance(value, list):
        return []
    if len(value) == 2 and isinstance(value[0], str) and value[0] in _ROLES:
        return [Message(role_of(value[0]), text_of(value[1]))]
    return [message for item in value if not isinstance(item, str) for message in messages(item)]


def reply(value: Any) -> tuple[str, list[Any]]:
    """The words of a model's reply, and the arguments of the tools that it called."""
    message = parse(value)
    if isinstance(message, list) and message and all(isinstance(item, dict) for item in message):
        spoken = [item for item in message if "role" in item]
        message = spoken[0] if spoken else {"role": "assistant", "content": message}
    if not isinstance(message, dict) or "role" not in message:
        return value if isinstance(value, str) else dump(value), []
    content = first(message, "content", "parts")
    calls = [part for part in _objects(content) if part.get("type") in _TOOL_CALLS]
    calls += _objects(message.get("tool_calls") or as_object(message.get("additional_kwargs")).get("tool_calls"))
    arguments = [first(as_object(call.get("function")) or call, "arguments", "args", "input") for call in calls]
    # Langfuse opens a structured answer into an object.
    return dump(content) if isinstance(content, dict) else text_of(content), arguments


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def questions_in(value: Any) -> Iterator[tuple[str, bool]]:
    """Texts of an input that could be the question, likeliest first, and whether each is named as one."""
    parsed = parse(value)
    if isinstance(parsed, str):
        if _is_prose(parsed):
            yield parsed, True
        return
    if asked := [message.content for message in messages(parsed) if message.role == "user"]:
        yield from questions_in(asked[-1])
    elif isinstance(parsed, dict):
        for key in _QUESTION_KEYS:
            yield from questions_in(parsed.get(key))
        for key, item in parsed.items():
            if key not in _QUESTION_KEYS and "history" not in key and key not in _LIST_KEYS:
                named = isinstance(item, dict) or key == "args"
                yield from ((text, sure and named) for text, sure in questions_in(item))
    elif isinstance(parsed, list):
        for item in sorted(parsed[:4], key=lambda item: -len(item) if isinstance(item, str) else 0):
            yield from questions_in(item)


def answer_in(value: Any) -> str | None:
    """The text that a chain gave back, if its output has one."""
    parsed = _unwrapped(parse(value))
    if isinstance(parsed, str):
        return parsed if _is_prose(parsed) else None
    if said := messages(parsed):
        return said[-1].content or None if said[-1].role == "assistant" else None
    if not isinstance(parsed, dict):
        return None
    if isinstance(parsed.get("answer"), str) and parsed.keys() & {"citations", "answer_status", "insufficient_context"}:
        return dump(parsed)
    return answer_in(first(parsed, *_ANSWER_KEYS))


def _is_prose(text: str) -> bool:
    return bool(text.strip()) and not _REPR.match(text) and not is_broken(text.removesuffix(CUT))


def documents(value: Any) -> list[Document] | None:
    """What a retriever returned, or None if this is no list of documents."""
    parsed = parse(value)
    if isinstance(parsed, dict):
        lists = [item for item in parsed.values() if isinstance(item, list)]
        parsed = first(parsed, *_LIST_KEYS) if len(lists) != 1 else lists[0]
    return [document(item) for item in parsed] if isinstance(parsed, list) else None


def document(value: Any) -> Document:
    if isinstance(value, list) and value:  # A document and its score.
        value = value[0]
    if isinstance(value, str):
        printed = _REPR_ID.match(value)
        return Document(id=printed[1]) if printed else Document(text=None if _REPR.match(value) else value)
    if not isinstance(fields := _unwrapped(value), dict):
        return Document()
    nested = as_object(first(fields, "metadata", "meta", "payload", "_source"))
    scalars = {key: item for key, item in fields.items() if isinstance(item, str | int | float)}
    metadata: dict[str, Any] = {key: item for key, item in scalars.items() if key != "metadata"} | nested
    metadata |= {"supersedes": fields["supersedes"]} if "supersedes" in fields else {}
    key = next((key for key in _TEXT_KEYS if isinstance(metadata.get(key), str)), "")
    text = metadata.pop(key, None)
    identifier = first(fields, *_ID_KEYS)
    if identifier is None:
        identifier = first(nested, "chunk_id", "id")
    for noise in (*_ID_KEYS, "type", "lc"):
        if noise not in nested:
            metadata.pop(noise, None)
    return Document(str(identifier) if isinstance(identifier, str | int) else None, text, metadata)


def documents_within(value: Any) -> Iterator[Document]:
    """LangChain documents anywhere in a value."""
    if isinstance(value, dict) and "page_content" in value:
        yield document(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from documents_within(item)

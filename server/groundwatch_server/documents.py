"""Naming passages and their documents across traces."""

from groundwatch import Passage

_TITLES = ("title", "name", "file_name", "filename", "source", "url")


def passage_name(passage: Passage) -> str:
    """A small number is only a place in one context, so such a passage goes by its first words."""
    if _is_position(passage.id):
        start = " ".join(passage.text[:200].split())
        return start if len(start) <= 60 else f"{start[:60]}…"
    return passage.id


def document_name(passage: Passage) -> str:
    from groundwatch_scorers.answer import document_of  # brings numpy, which only a scorer needs at start

    titles = (passage.metadata.get(key) for key in _TITLES)
    title = next((title for title in titles if isinstance(title, str) and title), None)
    return title or (passage_name(passage) if _is_position(passage.id) else document_of(passage))


def _is_position(passage_id: str) -> bool:
    return passage_id.isdigit() and len(passage_id) <= 2

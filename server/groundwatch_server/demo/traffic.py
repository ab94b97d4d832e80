"""The demo's simulated users. They ask in the same way whatever the chatbot's config."""

import random
from collections.abc import Iterator

from groundwatch_server.demo.generator import TOPICS, is_korean

_SHARE_ASKING_TWO_THINGS = 0.6


def questions(seed: int) -> Iterator[tuple[str, str]]:
    """A question and the user who asks it, for ever."""
    rng = random.Random(seed)
    languages = [[topic for topic in TOPICS if is_korean(topic.looks_for) == korean] for korean in (False, True)]
    while True:
        topics = rng.sample(rng.choice(languages), 2 if rng.random() < _SHARE_ASKING_TWO_THINGS else 1)
        yield " ".join(rng.choice(topic.asks) for topic in topics), f"employee-{rng.randrange(5000)}"

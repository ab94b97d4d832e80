"""One spelling for text that looks the same, with a way back to the offsets as given."""

import re
import unicodedata

from groundwatch_scorers.score import Span

_PLAIN = str.maketrans(
    dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\u00ad\x00")
    | dict.fromkeys("‘’‚′", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("∼〜", "~")
    | dict.fromkeys(map(chr, range(0xD800, 0xE000)), "\ufffd")
)
# A character with the combining marks, or the Hangul vowel and final, that compose with it.
_CLUSTER = re.compile(r".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]*", re.DOTALL)


def normalise(text: str) -> str:
    """NFKC, with plain quotes and dashes and no invisible characters. Case is kept."""
    return unicodedata.normalize("NFKC", text).translate(_PLAIN)


class Normalised:
    def __init__(self, given: str) -> None:
        self.text = given
        self._spans: list[Span] = []
        if normalise(given) != given:
            clusters = [(normalise(match[0]), match.span()) for match in _CLUSTER.finditer(given)]
            self.text = "".join(text for text, _ in clusters)
            self._spans = [span for text, span in clusters for _ in text]

    def original(self, span: Span) -> Span:
        """The span of the text as given that became this span of `text`."""
        if not self._spans:
            return span
        start, end = span
        first = self._spans[start][0] if start < len(self._spans) else self._spans[-1][1]
        return first, self._spans[end - 1][1] if end > start else first

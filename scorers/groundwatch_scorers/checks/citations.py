"""Citation presence and sufficiency: which claims cite, and whether what they cite supports them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from groundwatch import Citation
from groundwatch_scorers.answer import Target
from groundwatch_scorers.answer.references import is_number
from groundwatch_scorers.checks.case import Case, doubt
from groundwatch_scorers.score import CitationVerdict, ScoredCitation, Support
from groundwatch_scorers.support import Verdict
from groundwatch_scorers.text import normalise, stems

_MATTERS = 0.55
_SAME_CLAIM = 0.6
_NEAREST_CLAIM = 0.25


@dataclass(frozen=True)
class Cite:
    written: str
    target: Target
    claims: tuple[int, ...]
    """The claims that it covers; none, for an entry in a source list."""
    quote: str | None = None


@dataclass(frozen=True)
class Graded:
    claims: tuple[int, ...]
    citation: ScoredCitation
    probability: float
    """That it is wrong."""


def find_citations(case: Case) -> list[Cite]:
    """A marker is one citation, however many claims its sentence holds."""
    covered: dict[tuple[int, str], list[int]] = {}
    for n, claim in enumerate(case.claims):
        for reference in claim.references:
            covered.setdefault((claim.sentence, reference), []).append(n)
    written = {reference for _, reference in covered}
    loose = [reference for reference in dict.fromkeys(case.answer.source_list) if reference not in written]
    numbers = {label for reference in (*written, *loose) if is_number(label := reference.removeprefix("^"))}
    cites = [Cite(ref, _resolve(case, ref, numbers), tuple(claims)) for (_, ref), claims in covered.items()]
    if case.claims:
        cites += [Cite(reference, _resolve(case, reference, numbers), ()) for reference in loose]
        cites += _structured(case, cites)
    return cites


def grade_citations(case: Case, cites: Sequence[Cite]) -> list[Graded]:
    """Sufficiency is judged for each claim against all the passages that it cites, together."""
    cited: dict[int, set[int]] = {}
    unsure = {claim for cite in cites if cite.target.ambiguous for claim in cite.claims}
    for cite in cites:
        for claim in cite.claims:
            cited.setdefault(claim, set()).update(cite.target.passages)
    doubts: dict[int, float] = {}
    used: dict[int, Sequence[int]] = {}
    for claim, passages in cited.items():
        verdict = case.verdicts[claim]
        if verdict.support is Support.SUPPORTED and passages:
            verdict = _as_cited(case, claim, passages)
        doubts[claim] = doubt(verdict)
        used[claim] = verdict.sources

    graded = []
    for cite in cites:
        passages = set(cite.target.passages)
        probability = max((doubts[claim] for claim in cite.claims), default=0)
        if cite.target.ambiguous or (passages and unsure.intersection(cite.claims)):
            outcome, probability = CitationVerdict.AMBIGUOUS, 0
        elif not passages:
            outcome, probability = CitationVerdict.NOT_IN_CONTEXT, 1
        elif cite.quote and not any(_quotes(cite.quote, case.passages[n].text) for n in passages):
            outcome, probability = CitationVerdict.MISQUOTED, 1
        elif not cite.claims:
            continue
        elif probability >= 0.5:
            outcome = CitationVerdict.INSUFFICIENT
        elif cite.target.whole_document:
            outcome = CitationVerdict.WHOLE_DOCUMENT
        elif any(passages.intersection(used[claim]) or passages == cited[claim] for claim in cite.claims):
            outcome = CitationVerdict.SUFFICIENT
        else:
            outcome = CitationVerdict.SUPERFLUOUS
        exact = len(passages) == 1 and not cite.target.whole_document
        name = case.passages[min(passages)].id if exact else cite.written[:200]
        graded.append(Graded(cite.claims, ScoredCitation(passage=name, verdict=outcome), probability))
    return graded


def _as_cited(case: Case, claim: int, cited: set[int]) -> Verdict:
    """A supported claim against the passages that it cites. Stray evidence from another counts only if it mattered."""
    verdict = case.verdicts[claim]
    cites_main_source = not cited.isdisjoint(verdict.sources[:1])
    if cited.issuperset(verdict.sources) or (cites_main_source and case.is_long):
        return verdict
    alone = case.reading.judge_cited(claim, sorted(cited))
    return verdict if cites_main_source and verdict.probability - alone.probability < _MATTERS else alone


def _resolve(case: Case, reference: str, numbers: set[str]) -> Target:
    label = reference.removeprefix("^")
    # A footnote's number is the answer's own, where a plain number is the prompt's if the prompt is known.
    if reference in case.answer.definitions and (label != reference or not case.references.labelled):
        defined = case.references.by_name(case.answer.definitions[reference])
        if defined.passages or (not defined.ambiguous and "#" in case.answer.definitions[reference]):
            return defined
    return case.references.by_number(label, numbers) if is_number(label) else case.references.by_name(label)


def _structured(case: Case, marked: list[Cite]) -> Iterator[Cite]:
    inline = {(cite.target.passages, cite.claims) for cite in marked if cite.target.passages}
    own = [(_letters(claim.text), stems(claim.text)) for claim in case.claims] if case.trace.citations else []
    for entry in case.trace.citations:
        written = "#".join(filter(None, (entry.source_id, entry.chunk_id)))
        cite = Cite(written, case.references.by_entry(entry), _named_claims(case, entry, own), entry.support_span)
        if not written:
            quoted = (n for n in range(case.retrieved) if cite.quote and _quotes(cite.quote, case.passages[n].text))
            cite = replace(cite, written="(no source)", target=Target(tuple(quoted)))
        if cite.quote or (cite.target.passages, cite.claims) not in inline:
            yield cite


def _named_claims(case: Case, entry: Citation, own: list[tuple[str, set[str]]]) -> tuple[int, ...]:
    """An entry that names no claim is part of a source list."""
    named = _letters(entry.claim or "")
    if not named:
        return tuple(range(len(own))) if len({claim.sentence for claim in case.claims}) == 1 else ()
    words = stems(normalise(entry.claim or ""))
    shares = [
        1 if letters in named or named in letters else len(words & theirs) / (min(len(words), len(theirs)) or 1)
        for letters, theirs in own
    ]
    best = max(shares)
    if best < _NEAREST_CLAIM:
        return (0,) if len(own) == 1 else ()
    chosen = {
        n for n, share in enumerate(shares) if share >= min(best, 1 if best == 1 else max(_SAME_CLAIM, best - 0.15))
    }
    return tuple(sorted(chosen))


def _quotes(quote: str, text: str) -> bool:
    """Word for word, whatever the case, spacing and punctuation. An ellipsis may skip ahead."""
    haystack, at = _letters(text), 0
    for piece in map(_letters, re.split(r"\.{3}|…", quote)):
        # "5 days" is not a quotation of "15 days".
        found = re.compile(("(?<!\\d)" if piece[:1].isdigit() else "") + re.escape(piece)).search(haystack, at)
        if not found:
            return False
        at = found.end()
    return True


def _letters(text: str) -> str:
    """Letters and digits alone, with what parts two digits kept as one mark."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", normalise(text).casefold())
    return re.sub(r"[^\w·]+", "", re.sub(r"(?<=\d)\W+(?=\d)", "·", text))

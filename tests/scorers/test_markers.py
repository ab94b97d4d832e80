import pytest

from groundwatch import Citation, Passage
from groundwatch_scorers.answer import References, Target, read_answer

PASSAGES = [
    Passage("FERRY#1.1", "Timetable"),
    Passage("FERRY#4.2", "Fares", metadata={"url": "https://example.com/fares"}),
    Passage("pets.md", "Animals", metadata={"title": "Travelling with pets"}),
]


def cited(answer):
    return [claim.references for claim in read_answer(answer, References(PASSAGES)).claims]


@pytest.mark.parametrize(
    ("marker", "references"),
    [
        ("[1]", ("1",)),
        (" [1, 2]", ("1", "2")),
        ("[1][3]", ("1", "3")),
        (" [1], [3]", ("1", "3")),
        (" [1-3]", ("1", "2", "3")),
        (" [1–2]", ("1", "2")),
        ("[^2]", ("^2",)),
        ("【3】", ("3",)),
        ("【3:0†source】", ("3",)),
        ("［2］", ("2",)),
        (" [[2]]", ("2",)),
        (" [doc2]", ("2",)),
        (" [문서 2]", ("2",)),
        (" (Passage 2)", ("2",)),
        (" (Passages 1 and 3)", ("1", "3")),
        (" [FERRY#4.2]", ("FERRY#4.2",)),
        (" [FERRY#1.1; FERRY#4.2]", ("FERRY#1.1", "FERRY#4.2")),
        (" [GONE#9]", ("GONE#9",)),
        (" (FERRY#4.2)", ("FERRY#4.2",)),
        (" (출처: FERRY#4.2)", ("FERRY#4.2",)),
        (" (Source: [2])", ("2",)),
        (" [Travelling with pets]", ("Travelling with pets",)),
        (" ([fares](https://example.com/fares))", ("https://example.com/fares",)),
    ],
)
def test_markers_in_each_form_are_read_and_left_out_of_the_claim(marker, references):
    for answer in (f"A crossing takes two hours{marker}.", f"A crossing takes two hours.{marker}"):
        (claim,) = read_answer(answer, References(PASSAGES)).claims
        assert (claim.statement, claim.references) == ("A crossing takes two hours.", references)


@pytest.mark.parametrize(
    "answer",
    [
        "The first seat is array[0].",
        "The port is read from argv[1] at start.",
        "The cell grid[2][3] holds the total.",
        "The deck is `decks[2]` in the file.",
        "The sign says recieve [sic] at the gate.",
        "The fare rose in spring [2024].",
        "The limit is two bags (2).",
        "The value is in the range [0, 1].",
        "Tickets are sold on [our site](https://example.com/shop) every day.",
    ],
)
def test_other_brackets_are_not_citations(answer):
    assert cited(answer) == [()]


def test_a_marker_covers_its_own_sentence_only():
    assert cited("Bikes ride free. [1] Cars cost $30. Vans cost $45 [2].") == [("1",), (), ("2",)]
    assert cited("Bikes ride free. [2] says cars cost $30.") == [(), ("2",)]
    assert cited("According to passage 2, cars cost $30.") == [("2",)]


def test_clauses_share_a_marker_unless_each_has_its_own():
    assert cited("The bikes are free, but the cars are charged [2].") == [("2",), ("2",)]
    assert cited("The bikes are free [1], but the cars are charged [2].") == [("1",), ("2",)]


@pytest.mark.parametrize(
    "sources", ["\n\nSources: [2]", " Source: [2]", "\n**출처**\n- [2]", "\n\n[2]", "\n(출처: [2])"]
)
def test_a_source_list_covers_only_a_one_sentence_answer(sources):
    assert cited(f"Cars cost $30.{sources}") == [("2",)]
    assert cited(f"Cars cost $30. Vans cost $45.{sources}") == [(), ()]


def test_a_number_is_a_label_then_an_id_then_a_position():
    labelled = References([Passage("2", "a", label="1"), Passage("1", "b", label="2")])
    assert labelled.by_number("2", ["2"]) == Target((1,))
    unlabelled = References([Passage("2", "a"), Passage("7", "b")])
    assert unlabelled.by_number("2", ["2", "7"]) == Target((0,))
    assert unlabelled.by_number("2", ["1", "2"]) == Target((1,))
    assert unlabelled.by_number("3", ["3"]) == Target()


def test_ids_that_start_at_zero_are_ambiguous():
    assert References([Passage("0", "a"), Passage("1", "b")]).by_number("1", ["1"]).ambiguous


@pytest.mark.parametrize(
    ("reference", "target"),
    [
        ("ferry §4.2", Target((1,))),
        ("FERRY, section 4.2", Target((1,))),
        ("https://wiki.example.com/sec/FERRY#4.2", Target((1,))),
        ("FERRY", Target((0, 1), whole_document=True)),
        ("FERRY#4.21", Target()),
        ("FERRY#9", Target()),
        ("FERRY-2020#4.2", Target()),
        ("travelling with pets", Target((2,))),
    ],
)
def test_names_resolve_whatever_their_punctuation(reference, target):
    assert References(PASSAGES).by_name(reference) == target


def test_a_title_that_we_cannot_see_is_not_held_against_the_bot():
    assert References([Passage("1", "Cars cost $30.")]).by_name("Fare guide").ambiguous


def test_a_structured_chunk_id_may_be_whole_or_relative():
    references = References(PASSAGES)
    assert references.by_entry(Citation(source_id="FERRY", chunk_id="4.2")) == Target((1,))
    assert references.by_entry(Citation(source_id="FERRY", chunk_id="FERRY#4.2")) == Target((1,))
    assert references.by_entry(Citation(source_id="FERRY", chunk_id="7")) == Target()

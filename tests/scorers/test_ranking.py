from datetime import date

import pytest

from groundwatch import Passage
from groundwatch_scorers.checks.ranking import rank

TODAY = date(2026, 6, 1)


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ({}, {"status": "Draft", "supersedes": ("A",), "authority_level": 9}),
        ({}, {"status": "retired"}),
        ({"effective_from": "2026-06-01"}, {"effective_from": "2026-06-02", "supersedes": ("A",)}),
        ({"supersedes": ("B",), "authority_level": 1}, {"authority_level": 3}),
        ({"supersedes": ("B#1",)}, {}),
        ({"authority_level": 3, "updated_at": "2020-01-01"}, {"authority_level": 1, "updated_at": "2026-01-01"}),
        ({"updated_at": "2026.1.10", "version": "1"}, {"updated_at": "2026-01-09", "version": "2"}),
        ({"version": "v2.10"}, {"version": "2.9"}),
    ],
)
def test_metadata_decides_in_order(winner, loser):
    first, second = Passage("A#1", "", **winner), Passage("B#1", "", **loser)
    assert rank(first, second, TODAY)[0] == 0
    assert rank(second, first, TODAY)[0] == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {}),
        ({"updated_at": "2026-01-01"}, {}),
        ({"version": "2.0"}, {"version": "2"}),
        ({"status": "approved"}, {}),
    ],
)
def test_equal_or_one_sided_metadata_ranks_nothing(first, second):
    assert rank(Passage("A#1", "", **first), Passage("B#1", "", **second), TODAY) is None

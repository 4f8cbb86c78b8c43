"""The oracle's figures, against values worked out by hand."""

from fractions import Fraction as F

import pytest

from maskcheck.oracle.speculative import Model, acceptance, chain, drafts_law

TARGET, DRAFT = Model([[1, 2]]), Model([[2, 1]])


@pytest.mark.parametrize(
    ("rule", "more_than"),
    [
        ("token", [F(2, 3), F(4, 9)]),
        ("block", [F(2, 3), F(5, 9)]),
        ("target-only", [F(4, 9), F(16, 81)]),
    ],
)
def test_each_rule_accepts_what_it_should(rule, more_than):
    assert acceptance(TARGET, DRAFT, chain(2), rule) == more_than


def test_without_draft_probabilities_the_rules_agree():
    expected = acceptance(TARGET, DRAFT, chain(3), "target-only")
    for rule in ("token", "block"):
        assert acceptance(TARGET, DRAFT, chain(3), rule, with_probs=False) == expected


@pytest.mark.parametrize("rule", ["token", "target-only"])
def test_siblings_that_cover_the_vocabulary_are_never_all_rejected(rule):
    assert acceptance(TARGET, DRAFT, (-1, -1), rule) == [1, 0]


def test_siblings_are_drawn_without_replacement():
    assert drafts_law(Model([[2, 1, 1]]), (-1, -1))[0, 1] == F(1, 2) * F(1, 2)


def test_a_row_depends_on_every_token_before_it():
    model = Model([[1, 1], [1, 3], [0, 1]])
    assert model.after((0, 0)) != model.after((1, 0))
    assert model.law(2) == {(0, 0): F(1, 8), (0, 1): F(3, 8), (1, 0): 0, (1, 1): F(1, 2)}

"""The aimed cases, the layouts that they need, and how the drawn ones are made."""

import math
import random

import numpy as np
import pytest
from hypothesis import find, settings

from maskcheck import registry
from maskcheck.batch import tensors
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.contracts.bitmasks.case import BitmaskValidCase, BitRecipe
from maskcheck.contracts.grammars.strategy.vocabularies import at_byte_edges
from maskcheck.corpus import codec
from maskcheck.kit import Scope
from maskcheck.oracle.ebnf import Chars
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.strategies import keep_mask_cases
from suites import planted
from suites.bitmask_valid.planted import last_word_indexed_past_the_end, sign_bit_missed
from suites.keep_mask.planted import plain, row_offset_in_int32, top_p_zero_keeps_nothing

# As the first release expanded them.
LOGIT_DIGESTS = {
    "flat": "77efcfcc1fab8986",
    "gaussian": "d234a285b05c197c",
    "uniform": "93d89669ac2bf60a",
    "zipf": "c40b26560454f5ad",
    "tied": "0920b9c22678dc2b",
    "empty": "67d5dc0e662ec1cb",
}
BIT_DIGESTS = {
    "zeros": "581d4e8e02799708",
    "ones": "398726bf58d3833e",
    "random": "ccebb548666be762",
    "sparse": "370296f229a57cf9",
    "blocks": "8329654b781f0cee",
}


def test_stored_recipes_expand_as_they_always_did():
    for shape, digest in LOGIT_DIGESTS.items():
        assert Logits(1001, (Recipe(shape, 7, 1.5, -3.0, ((5, -0.0),)),)).digest == digest
    for fill, digest in BIT_DIGESTS.items():
        assert BitmaskValidCase(1001, BitRecipe(fill, 7, (3,))).digest == digest


def test_rows_that_differ_in_a_zeros_sign_are_not_taken_for_repeats():
    array = Logits(1, ((0.0,), (-0.0,))).array
    assert np.signbit(array).tolist() == [[False], [True]]


def test_hypothesis_shrinks_a_public_strategy_to_a_small_case():
    def has_a_masked_token(case):
        return case.rows > 1 and np.isinf(case.logits.array).any()

    quick = settings(database=None, max_examples=200)
    case = find(keep_mask_cases(), has_a_masked_token, settings=quick, random=random.Random(0))
    assert (case.rows, case.logits.dtype) == (2, "float32")
    assert case.logits.width <= 3


@pytest.mark.parametrize("name", ["keep-mask", "sharded-keep-mask", "bitmask-apply"])
@pytest.mark.parametrize(
    "narrowed", [{}, {"dtype": "bfloat16", "params": "scalar", "layout": "contiguous"}]
)
def test_a_narrow_domain_still_gets_the_large_aimed_cases(name, narrowed):
    contract = registry.contract(name)
    domain = {key: narrowed.get(key, o.values[0]) for key, o in contract.domain.options.items()}
    keywords = frozenset({"top_p"} & set(contract.signature.keywords))
    scope = Scope(domain, keywords, frozenset(), world_size=3)
    fitted = filter(None, (contract.domain.fit(c, scope) for c in contract.cases.aimed(scope)))
    shapes = [getattr(case, "whole", case).logits.array.shape for case in fitted]
    assert any(rows > 64 and width > 32_768 for rows, width in shapes)
    assert any(rows > 2048 for rows, _ in shapes)
    assert any(width > 2**18 for _, width in shapes)


@pytest.mark.parametrize("name", ["bitmask-apply", "grammar-matcher", "guided-decoder"])
def test_an_aimed_case_can_be_stored_and_is_shown_briefly(name):
    contract = registry.contract(name)
    domain = {key: option.values[0] for key, option in contract.domain.options.items()}
    for case in contract.cases.aimed(Scope(domain, frozenset(), frozenset())):
        assert len(list(contract.cases.show(case))) <= 20
        if contract.cases.cost(case) < 10:
            assert codec.decode(codec.encode(case), type(case)) == case


def check(target, contract="keep-mask", **options):
    return run_check(contract, target, Options(shipped=False, stop_at_first=True, **options))


def test_only_a_check_of_the_usual_length_pays_for_the_costly_aimed_cases():
    assert "tall-and-wide" not in check(plain, examples=20).reached
    assert "tall-and-wide" in check(plain, planted.barely_drawing("keep-mask")).reached


def test_domain_keys_take_far_offsets_out_and_put_top_p_zero_in():
    assert check(row_offset_in_int32, examples=1).findings
    assert not check(row_offset_in_int32, examples=1, domain={"offsets": "32-bit"}).findings
    assert not check(top_p_zero_keeps_nothing, examples=1).findings
    assert not check(plain, examples=50, domain={"top-p": "any"}).findings


def test_a_case_that_the_machine_has_no_room_for_is_left_out_with_a_note(monkeypatch):
    def refuse(*arguments, **keywords):
        raise OSError("Cannot allocate memory")

    monkeypatch.setattr(np, "memmap", refuse)
    result = check(plain, examples=1)
    assert result.status == "pass"
    assert "offset-past-32-bits" not in result.reached
    assert "did not run" in result.notes[0]


def test_writes_beside_far_rows_and_at_a_wrapped_offset_show():
    far = tensors.Guarded(np.ones((3, 2), np.float32), "float16", "cpu", gap=2**30 - 2)
    assert far.tensor.stride() == (2**30, 1)
    assert far.tensor.tolist() == [[1, 1]] * 3
    for offset in (-(2**31), 2**30 - 1, 2**31 + 1):
        far.tensor.as_strided((), (), far.tensor.storage_offset() + offset).fill_(-math.inf)
    changed, strays = far.changes()
    assert np.argwhere(changed).tolist() == [[2, 1]]
    assert strays == ((0, -(2**31)), (1, -1))


@pytest.mark.parametrize(("rows", "gap"), [(9, 2**30), (2, 2**33), (2, 2**28)])
def test_far_rows_have_their_limits(rows, gap):
    with pytest.raises(ValueError, match=r"expand past|gap"):
        Logits(1, ((0.0,),) * rows, gap=gap)


def test_each_piece_of_a_range_has_both_its_ends_among_the_tokens():
    # 一 is E4 B8 80 and 龥 is E9 BE A5.
    pieces = [
        ("e4b880", "e4b8bf"),
        ("e4b980", "e4bfbf"),
        ("e58080", "e8bfbf"),
        ("e98080", "e9bdbf"),
        ("e9be80", "e9bea5"),
    ]
    tokens = {token.hex() for token in at_byte_edges(Chars((("一", "龥"),)))}
    assert tokens >= {end for piece in pieces for end in piece} | {"e4b7bf", "e9bea6"}


def test_a_worker_that_runs_one_case_ahead_finds_what_this_process_finds():
    def findings(isolate):
        options = Options(shipped=False, examples=60, isolate=isolate)
        result = run_check("bitmask-valid", last_word_indexed_past_the_end, options)
        more = run_check("bitmask-valid", sign_bit_missed, options)
        return [(one.cases, [f.case for f in one.findings]) for one in (result, more)]

    assert findings(isolate=True) == findings(isolate=False)
    assert all(cases for _, cases in findings(isolate=False))


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("contract", registry.contracts(), ids=lambda contract: contract.name)
def test_the_nightly_profile_can_build_its_aimed_cases(contract):
    """They run last, so a mistake in one would otherwise show only at the end of a night."""
    keywords = frozenset(contract.signature.keywords)
    properties = frozenset(claim.name for claim in contract.properties)
    domain = Options().target.full_domain(contract, None)
    quick, nightly = (
        sum(1 for _ in contract.cases.aimed(Scope(domain, keywords, properties, profile, 2)))
        for profile in ("quick", "nightly")
    )
    assert nightly >= quick

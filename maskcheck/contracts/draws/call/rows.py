"""The rows of both models for some tuples of drafts, as probabilities or as logits."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from maskcheck.contracts.draws.axes.from_logits import DRAFT_INPUT, INPUT, Drafted
from maskcheck.contracts.draws.case.bins import bins_of
from maskcheck.contracts.draws.case.sampling import logits_for
from maskcheck.contracts.draws.case.speculative import SpeculativeCase
from maskcheck.kit import Scope
from maskcheck.oracle.keep_mask import Params
from maskcheck.oracle.speculative import ROOT, Tokens, path, proposal

Narrow = list[list[Sequence[float]]]
Wide = NDArray[np.float32]
"""`[tuples of drafts, slots, vocab]`. With several settings, the tuples repeat for each."""


def target_rows(case: SpeculativeCase, menu: Sequence[Tokens], scope: Scope) -> Wide:
    rows = [_target_rows(case, drafts) for drafts in menu]
    if INPUT.is_logits(scope):
        return np.concatenate([_logits(case, rows, setting) for setting in case.settings])
    return _probabilities(case, rows)


def draft_rows(case: SpeculativeCase, menu: Sequence[Tokens], scope: Scope) -> Wide:
    rows, form = [_draft_rows(case, drafts) for drafts in menu], DRAFT_INPUT.form(scope)

    def under(setting: Params) -> Wide:
        if form is Drafted.LOGITS:
            return _logits(case, rows, setting)
        if form is Drafted.UNFILTERED_LOGITS:
            return _logits(case, rows, Params(setting.temperature))
        probabilities = _probabilities(case, rows)
        with np.errstate(divide="ignore"):
            return np.log(probabilities) if form is Drafted.LOG_PROBS else probabilities

    return np.concatenate([under(setting) for setting in case.settings])


def _probabilities(case: SpeculativeCase, rows: Narrow) -> Wide:
    narrow = np.array(rows, np.float32)
    if case.bins:
        bins = bins_of(case.bins, case.vocab, case.tokens)
        return np.ascontiguousarray(narrow[..., bins.bin_of] * bins.share, np.float32)
    wide = _at_their_ids(case, narrow, rest=0.0)
    wide[np.isnan(narrow[..., 0])] = math.nan
    return wide


def _logits(case: SpeculativeCase, rows: Narrow, setting: Params) -> Wide:
    logits = [[logits_for(tuple(row), setting) for row in request] for request in rows]
    narrow = np.array(logits, np.float32)
    if case.bins:
        bins = bins_of(case.bins, case.vocab, case.tokens)
        within = setting.temperature * np.log(bins.share)
        return np.ascontiguousarray(narrow[..., bins.bin_of] + within, np.float32)
    return _at_their_ids(case, narrow, rest=-math.inf)


def _at_their_ids(case: SpeculativeCase, narrow: NDArray[np.float32], rest: float) -> Wide:
    wide = np.full((*narrow.shape[:2], case.vocab), rest, np.float32)
    wide[..., list(case.token_ids)] = narrow
    return wide


def _unused_row(case: SpeculativeCase) -> list[float]:
    """A valid row that allows masked tokens too, so that reading it shows."""
    return [1 / case.tokens] * case.tokens


def _target_rows(case: SpeculativeCase, drafts: Tokens) -> list[Sequence[float]]:
    """The row at the root, and then the row after each draft."""
    model, rows = case.target_model, list[Sequence[float]]()
    for node in range(ROOT, len(drafts)):
        prefix = path(case.parents, drafts, node)
        possible = all(model.after(prefix[:depth])[token] for depth, token in enumerate(prefix))
        if possible or case.dead_rows == "valid":
            rows.append(model.table[model.state(prefix)])
        else:
            rows.append([math.nan if case.dead_rows == "nan" else 0.0] * case.tokens)
    return rows + [_unused_row(case)] * (case.k - len(drafts))


def _draft_rows(case: SpeculativeCase, drafts: Tokens) -> list[Sequence[float]]:
    """The row that each draft was drawn from."""
    model, rows = case.draft_model, list[Sequence[float]]()
    for slot, parent in enumerate(case.parents[: len(drafts)]):
        if parent in case.parents[:slot]:
            rows.append([float(q) for q in proposal(model, case.parents, drafts[:slot])])
        else:  # Exactly as the case has it, since its last bit may be the point.
            rows.append(model.table[model.state(path(case.parents, drafts, parent))])
    return rows + [_unused_row(case)] * (case.k - len(drafts))

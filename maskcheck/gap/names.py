"""Finds the four arrays among a dump's columns, under the names that trainers give them."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maskcheck.errors import CannotCheck
from maskcheck.gap.dump import Column
from maskcheck.gap.rows import Ints, Rows, as_rows


@dataclass(frozen=True)
class Names:
    rollout: str | None = None
    trainer: str | None = None
    mask: str | None = None
    tokens: str | None = None


KNOWN = {
    "verl": Names("rollout_log_probs", "old_log_probs", "response_mask", "responses"),
    "TRL": Names(
        "sampling_per_token_logps", "old_per_token_logps", "completion_mask", "completion_ids"
    ),
    "OpenRLHF": Names("rollout_log_probs", "action_log_probs", "action_mask", "sequences"),
    "slime": Names("rollout_log_probs", "log_probs", "loss_masks", "tokens"),
}
# A trainer's own name comes first: a batch may hold `log_probs` from after an update as well.
_TRIED = (
    *KNOWN.values(),
    Names("rollout_logprobs", "trainer_logprobs", "loss_mask", "token_ids"),
    Names("rollout", "trainer_log_probs", "mask", "input_ids"),
    Names(None, "trainer", "attention_mask", None),
)
_TOOL_MASK = "tool_mask"
"""TRL keeps the tokens that a tool wrote out of its loss with this second mask."""
_WITH_PROMPT = ("sequences", "tokens", "input_ids", "attention_mask")
"""These may cover the prompt too. The log-probs then belong to the end of each row."""
_LENGTHS = ("response_lengths", "lengths")
_OFFSETS = "cu_seqlens"
_NAMES_SHOWN = 30


@dataclass(frozen=True)
class Arrays:
    rollout: Rows
    trainer: Rows
    masks: tuple[Rows, ...] = ()
    tokens: Rows | None = None


def find_arrays(columns: Mapping[str, Column], given: Names) -> Arrays:
    rollout_name = _required(columns, "rollout", given.rollout)
    trainer_name = _required(columns, "trainer", given.trainer)
    if rollout_name == trainer_name:
        raise CannotCheck(f"the rollout and the trainer are the same array, {rollout_name}")

    def read(name: str) -> Rows:
        _require_same_records(columns, rollout_name, name)
        return _unpacked(as_rows(name, columns[name].values), columns)

    rollout = read(rollout_name)
    mask_names = [_optional(columns, "mask", given.mask)]
    if given.mask is None:
        mask_names.append(_match(columns, _TOOL_MASK))
    masks = tuple(_without_prompt(read(name), rollout) for name in mask_names if name)

    tokens = None
    if tokens_name := _optional(columns, "tokens", given.tokens):
        try:
            tokens = _without_prompt(read(tokens_name), rollout)
        except CannotCheck:
            if given.tokens:
                raise
    # Tokens that nobody asked for must not stop the run: they may be text, or the prompt's.
    if tokens and not given.tokens and not np.array_equal(tokens.lengths, rollout.lengths):
        tokens = None
    return Arrays(rollout, read(trainer_name), masks, tokens)


def _match(columns: Mapping[str, Column], name: str) -> str | None:
    """The column of that name, at the top of the file or inside it."""
    if name in columns:
        return name
    inside = [full for full in columns if full.endswith(f".{name}")]
    if len(inside) > 1:
        raise CannotCheck(f"{name} may be any of {_listed(inside)}; give the name in full")
    return inside[0] if inside else None


def _optional(columns: Mapping[str, Column], role: str, given: str | None) -> str | None:
    if given is not None:
        if found := _match(columns, given):
            return found
        raise CannotCheck(f"--{role}: there is no {given!r}. {_contents(columns)}")
    usual = filter(None, (getattr(names, role) for names in _TRIED))
    return next(filter(None, (_match(columns, name) for name in usual)), None)


def _required(columns: Mapping[str, Column], role: str, given: str | None) -> str:
    if found := _optional(columns, role, given):
        return found
    usual = _listed(list(dict.fromkeys(getattr(names, role) for names in KNOWN.values())))
    raise CannotCheck(
        f"the {role}'s log-probs are under none of the usual names ({usual}); name them with "
        f"--{role}. {_contents(columns)}"
    )


def _contents(columns: Mapping[str, Column]) -> str:
    names = [name for name in columns if name]
    return f"It holds: {_listed(names)}" if names else "It holds no named arrays"


def _listed(names: Sequence[str]) -> str:
    more = f", and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(name[:80] for name in names[:_NAMES_SHOWN]) + more


def _require_same_records(columns: Mapping[str, Column], first: str, second: str) -> None:
    """If one record lacked an array, every later row would be paired with the wrong one."""
    if len(columns[first].places) == len(columns[second].places) == 1:
        return
    if columns[first].places == [""] or columns[second].places == [""]:  # A whole batch.
        return
    for has, lacks in ((first, second), (second, first)):
        present = set(columns[lacks].places)
        for place in columns[has].places:
            if place not in present:
                raise CannotCheck(f"{place} has {has} but no {lacks}")


def _without_prompt(rows: Rows, log_probs: Rows) -> Rows:
    may_hold_prompt = rows.name.rpartition(".")[2] in _WITH_PROMPT
    same_count = len(rows.lengths) == len(log_probs.lengths)
    if may_hold_prompt and same_count and (rows.lengths >= log_probs.lengths).all():
        return rows.cut_to(log_probs.lengths, keep_end=True)
    return rows


def _unpacked(rows: Rows, columns: Mapping[str, Column]) -> Rows:
    """A packed batch is one long row, beside the lengths or the offsets of its sequences."""
    if len(rows.lengths) > 1:
        return rows
    for name in (*_LENGTHS, _OFFSETS):
        if found := _match(columns, name):
            numbers: Ints = np.nan_to_num(as_rows(found, columns[found].values).values).astype(int)
            lengths = np.diff(numbers) if name == _OFFSETS else numbers
            if (lengths >= 0).all() and lengths.sum() == len(rows.values):
                return dataclasses.replace(rows, lengths=lengths)
    return rows

"""The step in plain torch, on any device. It waits for the device several times."""

import math
from collections.abc import Sequence

import torch

from maskcheck.fast._draw import NO_TOKEN, row_chunks
from maskcheck.fast._step.state import UNSEEN, Integer, Number, State, Word
from maskcheck.fast.bitmask import apply_token_bitmask_inplace
from maskcheck.fast.penalties import penalised
from maskcheck.fast.sample import sample_tokens


class Stepper:
    def __init__(self, state: State) -> None:
        self._state = state

    def step(self, slots: Sequence[int] | torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        state = self._state
        slots = torch.as_tensor(slots, device=state.device)
        tokens = torch.full_like(slots, NO_TOKEN)
        (rows,) = ((slots >= 0) & (slots < state.slots)).nonzero(as_tuple=True)
        for chunk in row_chunks(len(rows), state.vocab, state.device):
            own = rows[chunk]
            tokens[own] = self._step_copy(slots[own], logits.detach()[own].float())
        return tokens

    def _step_copy(self, slots: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        integers = self._state.integers[slots]
        requests = list(zip(slots.tolist(), integers.tolist(), strict=True))
        for row, (slot, own) in zip(logits, requests, strict=True):
            self._penalise(row, slot, own[Integer.LISTED])
            self._ban(row, slot, own)
        numbers = self._state.numbers[slots]
        tokens = sample_tokens(
            logits,
            temperature=numbers[:, Number.TEMPERATURE],
            top_k=numbers[:, Number.TOP_K],
            top_p=numbers[:, Number.TOP_P],
            min_p=numbers[:, Number.MIN_P],
            seeds=integers[:, Integer.SEED],
            positions=integers[:, Integer.POSITION],
            backend="torch",
        )
        self._state.integers[slots, Integer.POSITION] += tokens != NO_TOKEN
        for token, (slot, own) in zip(tokens.tolist(), requests, strict=True):
            if token != NO_TOKEN and own[Integer.PENALISED]:
                self._count(token, slot, own[Integer.LISTED])
            if token != NO_TOKEN and own[Integer.WORD_TOKENS]:
                self._follow_words(token, slot, own[Integer.WORD_TOKENS])
        return tokens

    def _penalise(self, row: torch.Tensor, slot: int, listed: int) -> None:
        if not listed:
            return
        state = self._state
        tokens = state.listed_tokens[slot, :listed]
        counts = state.listed_counts[slot, :listed].double()
        repetition, frequency, presence = state.numbers[slot, Number.REPETITION :]
        scale = torch.where(counts == UNSEEN, 1, repetition)
        subtracted = frequency * counts.clamp(min=0) + presence * (counts > 0)
        row[tokens] = penalised(row[tokens], state.listed_biases[slot, :listed], scale, subtracted)

    def _ban(self, row: torch.Tensor, slot: int, own: list[int]) -> None:
        state = self._state
        if own[Integer.RESTRICTED]:
            apply_token_bitmask_inplace(row, state.allowed[slot], backend="torch")
        if own[Integer.POSITION] < own[Integer.MIN_TOKENS]:
            row[state.stop_tokens] = -math.inf
        if length := own[Integer.WORD_TOKENS]:
            ending = int(Word.REACHED | Word.LAST)
            is_banned = state.word_flags[slot, :length] & ending == ending
            row[state.word_tokens[slot, :length][is_banned]] = -math.inf

    def _count(self, token: int, slot: int, listed: int) -> None:
        state = self._state
        places = (state.listed_tokens[slot, :listed] == token).nonzero()
        if len(places):
            state.listed_counts[slot, int(places)].clamp_(min=0).add_(1)
            return
        state.listed_tokens[slot, listed] = token
        state.listed_counts[slot, listed] = 1
        state.listed_biases[slot, listed] = 0
        state.integers[slot, Integer.LISTED] += 1

    def _follow_words(self, token: int, slot: int, length: int) -> None:
        flags = self._state.word_flags[slot, :length]
        matched = (flags & Word.REACHED > 0) & (self._state.word_tokens[slot, :length] == token)
        reached = (flags & Word.FIRST > 0) | matched.roll(1)
        flags.copy_(flags & (Word.FIRST | Word.LAST) | reached * Word.REACHED)

"""The sampler's step as one fixed sequence of kernels, whatever its requests ask for.

    note the edits -> the kernels of `sample` -> record the token

All that a request needs is read from its slot on the device, and the token is recorded there. So
the host never waits, and a CUDA graph that captures the step serves requests admitted later.
"""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from collections.abc import Sequence

import torch
import triton
import triton.language as tl

from maskcheck.fast._draw import Stream
from maskcheck.fast._step import state as layout
from maskcheck.fast._step.state import Integer, Number, State, Word
from maskcheck.fast._tensors import to_device
from maskcheck.fast._triton import check_device, launch_rows, sample
from maskcheck.fast._triton.coins import NO_TOKEN, seeded_coin
from maskcheck.fast._triton.edits import BANNED, REPLACED, mark, new_edits, words_of
from maskcheck.fast._triton.keep_mask import chunks
from maskcheck.fast._triton.parameters import Parameters
from maskcheck.fast._triton.penalties import penalised
from maskcheck.fast._triton.tiles import LOWEST, load_logits, own_rows

# A kernel can read only globals that are constexpr.
_NUMBERS, _INTEGERS = tl.constexpr(len(Number)), tl.constexpr(len(Integer))
_FILTERS = tl.constexpr(4)
_REPETITION = tl.constexpr(Number.REPETITION.value)
_FREQUENCY = tl.constexpr(Number.FREQUENCY.value)
_PRESENCE = tl.constexpr(Number.PRESENCE.value)
_SEED = tl.constexpr(Integer.SEED.value)
_POSITION = tl.constexpr(Integer.POSITION.value)
_MIN_TOKENS = tl.constexpr(Integer.MIN_TOKENS.value)
_LISTED = tl.constexpr(Integer.LISTED.value)
_WORD_TOKENS = tl.constexpr(Integer.WORD_TOKENS.value)
_RESTRICTED = tl.constexpr(Integer.RESTRICTED.value)
_PENALISED = tl.constexpr(Integer.PENALISED.value)
_FIRST, _LAST = tl.constexpr(Word.FIRST.value), tl.constexpr(Word.LAST.value)
_REACHED = tl.constexpr(Word.REACHED.value)
_MOST_WORD_TOKENS = tl.constexpr(layout.MOST_WORD_TOKENS)
_UNSEEN = tl.constexpr(layout.UNSEEN)
_SAMPLE = tl.constexpr(Stream.SAMPLE.value)


@triton.jit
def _slot_of(slots, row, slot_count):
    """A row's slot, and whether it has one. Padding gets slot 0, which it may only read."""
    slot = tl.load(slots + row)
    live = (slot >= 0) & (slot < slot_count)
    return tl.where(live, slot, 0), live


@triton.jit
def _reset_marks(marks, row, vocab, allowed, restricted, live, COLUMNS: tl.constexpr):
    """Nothing is replaced yet. What is not allowed is banned, and so is all of a padding row."""
    start, words = 0, tl.cdiv(vocab, 32)
    while start < words:
        word = start + tl.arange(0, COLUMNS)[None, :]
        bits = tl.load(allowed + word, restricted & (word < words), other=-1)
        banned = tl.where(live, ~bits, -1)
        tl.store(words_of(marks, row, vocab, BANNED) + word, banned, word < words)
        tl.store(words_of(marks, row, vocab, REPLACED) + word, tl.zeros_like(bits), word < words)
        start += COLUMNS


@triton.jit
def _penalise(
    marks, replacements, row, vocab, logits, column_stride, numbers, tokens, counts, biases, listed,
    COLUMNS: tl.constexpr,
):  # fmt: skip
    """The pointers from `logits` on are those of the row, or of its slot."""
    repetition = tl.load(numbers + _REPETITION)
    frequency, presence = tl.load(numbers + _FREQUENCY), tl.load(numbers + _PRESENCE)
    start, longest = 0, tl.max(listed)
    while start < longest:
        entry = start + tl.arange(0, COLUMNS)[None, :]
        exists = entry < listed
        token = tl.load(tokens + entry, exists, other=0)
        count = tl.load(counts + entry, exists, other=0)
        value = penalised(
            load_logits(logits + token.to(tl.int64) * column_stride, exists),
            tl.load(biases + entry, exists, other=0.0).to(tl.float64),
            tl.where(count == _UNSEEN, 1.0, repetition),
            tl.where(count > 0, frequency * count.to(tl.float64) + presence, 0.0),
            -LOWEST,
        )
        tl.store(replacements + row * vocab + token, value, exists)
        mark(marks, row, vocab, REPLACED, token, exists)
        start += COLUMNS


@triton.jit
def _ban(marks, row, vocab, tokens, flags, length, COLUMNS: tl.constexpr):
    """The first `length` tokens or, if they have flags, those of them that would end a bad word."""
    start, longest = 0, tl.max(length)
    while start < longest:
        entry = start + tl.arange(0, COLUMNS)[None, :]
        banned = entry < length
        if flags is not None:
            flag = tl.load(flags + entry, banned, other=0)
            banned = ((flag & _REACHED) != 0) & ((flag & _LAST) != 0)
        mark(marks, row, vocab, BANNED, tl.load(tokens + entry, banned, other=0), banned)
        start += COLUMNS


@triton.jit(
    do_not_specialize=[
        "rows", "slots", "slot_count", "vocab", "row_stride", "column_stride", "stop_count",
    ]
)  # fmt: skip
def edit_kernel(
    rows, slots, slot_count, vocab, integers, listed_tokens, listed_counts, word_tokens, word_flags,
    listed_biases, numbers, allowed, stop_tokens, stop_count, logits, row_stride, column_stride,
    marks, replacements, filters, coins, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Writes what the draw needs of each row: its edits, its filters and its coin."""
    row = own_rows(rows, ROWS)
    slot, live = _slot_of(slots, row, slot_count)
    numbers, integers = numbers + slot * _NUMBERS, integers + slot * _INTEGERS
    place = tl.arange(0, _FILTERS)[None, :]
    tl.store(filters + row * _FILTERS + place, tl.load(numbers + place).to(tl.float32))
    position = tl.load(integers + _POSITION)
    tl.store(coins + row, seeded_coin(tl.load(integers + _SEED), position, _SAMPLE))

    restricted = tl.load(integers + _RESTRICTED) != 0
    _reset_marks(marks, row, vocab, allowed + slot * tl.cdiv(vocab, 32), restricted, live, COLUMNS)
    tl.debug_barrier()  # One thread may mark a word that another has reset.
    _penalise(
        marks, replacements, row, vocab, logits + row * row_stride, column_stride, numbers,
        listed_tokens + slot * vocab, listed_counts + slot * vocab, listed_biases + slot * vocab,
        tl.load(integers + _LISTED, live, other=0), COLUMNS,
    )  # fmt: skip
    too_short = position < tl.load(integers + _MIN_TOKENS)
    stops = stop_tokens + tl.zeros_like(row)
    _ban(marks, row, vocab, stops, None, tl.where(too_short, stop_count, 0), COLUMNS)
    words, length = slot * _MOST_WORD_TOKENS, tl.load(integers + _WORD_TOKENS, live, other=0)
    _ban(marks, row, vocab, word_tokens + words, word_flags + words, length, COLUMNS)


@triton.jit
def _find(token, tokens, listed, COLUMNS: tl.constexpr):
    """The token's entry in a list, or else the first free one."""
    found = listed
    start, longest = 0, tl.max(listed)
    while start < longest:
        entry = start + tl.arange(0, COLUMNS)[None, :]
        same = (entry < listed) & (tl.load(tokens + entry, entry < listed, other=0) == token)
        found = tl.min(tl.where(same, entry, found), 1, keep_dims=True)
        start += COLUMNS
    return found


@triton.jit
def _follow_words(token, tokens, flags, length, COLUMNS: tl.constexpr):
    """An entry's new flags depend on the old ones of the entry before, so this goes backwards."""
    end = tl.cdiv(tl.max(length), COLUMNS) * COLUMNS
    while end > 0:
        entry = end - COLUMNS + tl.arange(0, COLUMNS)[None, :]
        exists = entry < length
        flag = tl.load(flags + entry, exists, other=0).to(tl.int32)
        flag_before = tl.load(flags + entry - 1, exists & (entry > 0), other=0).to(tl.int32)
        token_before = tl.load(tokens + entry - 1, exists & (entry > 0), other=0)
        matched = ((flag_before & _REACHED) != 0) & (token_before == token)
        reached = tl.where(matched | ((flag & _FIRST) != 0), _REACHED, 0)
        tl.debug_barrier()  # No thread may overwrite flags that another has yet to read.
        tl.store(flags + entry, (flag & (_FIRST | _LAST)) | reached, exists)
        end -= COLUMNS


@triton.jit(do_not_specialize=["rows", "slots", "slot_count", "vocab", "tokens"])
def record_kernel(
    rows, slots, slot_count, vocab, integers, listed_tokens, listed_counts, word_tokens, word_flags,
    listed_biases, tokens, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Adds each token to its slot's history. Padding has no token."""
    row = own_rows(rows, ROWS)
    slot, _ = _slot_of(slots, row, slot_count)
    integers, token = integers + slot * _INTEGERS, tl.load(tokens + row)
    drawn = token != NO_TOKEN
    position = tl.load(integers + _POSITION, drawn, other=0)
    counted = tl.load(integers + _PENALISED, drawn, other=0) != 0
    listed = tl.load(integers + _LISTED, counted, other=0)
    entry = _find(token, listed_tokens + slot * vocab, listed, COLUMNS)
    # A list can be full with the token missing only if the caller has named a slot twice.
    counted &= entry < vocab
    is_new, entry = counted & (entry == listed), slot * vocab + entry
    count = tl.load(listed_counts + entry, counted & ~is_new, other=0)

    tl.debug_barrier()  # Every thread reads these numbers, and one writes them.
    tl.store(integers + _POSITION, position + 1, drawn)
    tl.store(integers + _LISTED, listed + 1, is_new)
    tl.store(listed_tokens + entry, token.to(tl.int32), is_new)
    tl.store(listed_biases + entry, tl.zeros((ROWS, 1), tl.float32), is_new)
    tl.store(listed_counts + entry, tl.maximum(count, 0) + 1, counted)
    words, length = slot * _MOST_WORD_TOKENS, tl.load(integers + _WORD_TOKENS, drawn, other=0)
    _follow_words(token, word_tokens + words, word_flags + words, length, COLUMNS)


class Stepper:
    def __init__(self, state: State) -> None:
        check_device(state.numbers)
        self._state = state

    def step(self, slots: Sequence[int] | torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if not isinstance(slots, torch.Tensor):
            slots = to_device(torch.tensor(slots, dtype=torch.int64, device="cpu"), logits)
        logits, tokens = logits.detach(), torch.empty_like(slots)
        for chunk in chunks(logits):
            self._step_chunk(slots[chunk], logits[chunk], tokens[chunk])
        return tokens

    def _step_chunk(self, slots: torch.Tensor, x: torch.Tensor, tokens: torch.Tensor) -> None:
        state = self._state
        histories = (
            slots, state.slots, state.vocab, state.integers, state.listed_tokens,
            state.listed_counts, state.word_tokens, state.word_flags, state.listed_biases,
        )  # fmt: skip
        settings = (state.numbers, state.allowed, state.stop_tokens, len(state.stop_tokens))
        edits, coins = new_edits(x), torch.empty_like(slots)
        filters = x.new_empty((len(x), _FILTERS.value), dtype=torch.float32)
        needed = (*edits, filters, coins)
        launch_rows(edit_kernel, x, state.vocab, *histories, *settings, x, *x.stride(), *needed)
        sample.draw(x, edits, Parameters.all_in(filters), coins, tokens)
        launch_rows(record_kernel, x, state.vocab, *histories, tokens)

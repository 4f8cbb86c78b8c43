"""Simpler bitmask cases, boldest first. The axes have steps of their own, which come before."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from maskcheck.batch.shrink import without_runs
from maskcheck.contracts.bitmasks.case import (
    WORDS_WRITTEN_OUT,
    BitmaskApplyCase,
    BitmaskValidCase,
    BitRecipe,
    BitRow,
    expand,
    words_for,
)


def simpler_valid(case: BitmaskValidCase) -> Iterator[BitmaskValidCase]:
    size, words = case.vocab_size, words_for(case.vocab_size)
    for gone in (words - 1, words // 2, words // 8, 1):
        if 0 < gone < words:
            for skipped in (gone, 0):
                yield BitmaskValidCase(size - 32 * gone, _shorter(case.row, words - gone, skipped))
    for row in _plainer_rows(case.row, words):
        yield BitmaskValidCase(size, row)
    for smaller in range(32 * (words - 1) + 1, size):
        yield BitmaskValidCase(smaller, case.row)


def simpler_apply(case: BitmaskApplyCase) -> Iterator[BitmaskApplyCase]:
    yield from map(case.with_rows, without_runs(case.rows))
    yield from (case.but(indices=None), case.but(vocab_size=None), case.but(bitmask_gap=0))
    logits, width = case.logits, case.logits.width
    for narrower in (1, 2, 3, width % 32, 32, 33, width // 2, width - 32, width - 1):
        if 0 < narrower < width:
            for words in dict.fromkeys((min(words_for(narrower), case.words), case.words)):
                yield _resized(case, narrower, words)
    if case.words > 1:
        yield from (_resized(case, width, words) for words in (case.words // 2, case.words - 1))
    if case.vocab_size:
        yield from (case.but(vocab_size=max(1, size)) for size in (1, case.vocab_size - 1))
    if logits.array.size <= 128:
        yield case.but(logits=logits.with_values(np.zeros_like(logits.array)))
    for index, row in enumerate(case.bitmask[:4]):
        for plain in _plainer_rows(row, case.words):
            yield case.but(bitmask=(*case.bitmask[:index], plain, *case.bitmask[index + 1 :]))


def _resized(case: BitmaskApplyCase, width: int, words: int) -> BitmaskApplyCase:
    return case.but(
        logits=case.logits.narrowed(width),
        words=words,
        bitmask=tuple(_shorter(row, words) for row in case.bitmask),
        vocab_size=case.vocab_size and min(case.vocab_size, width, 32 * words),
    )


def _shorter(row: BitRow, words: int, skipped: int = 0) -> BitRow:
    """This many words of the row, from after the skipped ones."""
    if isinstance(row, BitRecipe):
        return dataclasses.replace(row, flipped=tuple(t - 32 * skipped for t in row.flipped))
    return row[skipped : skipped + words]


def _plainer_rows(row: BitRow, words: int) -> Iterator[BitRow]:
    if isinstance(row, BitRecipe):
        if words <= WORDS_WRITTEN_OUT:
            yield tuple(expand(row, words).tolist())
        for index in range(len(row.flipped)):
            yield dataclasses.replace(row, flipped=row.flipped[:index] + row.flipped[index + 1 :])
        return
    for index, word in enumerate(row):
        yield from ((*row[:index], plain, *row[index + 1 :]) for plain in _plainer_words(word))


def _plainer_words(word: int) -> Iterator[int]:
    # Its low byte, either half, all but its lowest bit, and that bit alone.
    parts = [word & mask for mask in (0xFF, 0xFFFF, -0x10000, word - 1, -word)]
    for plain in dict.fromkeys([0, *parts, -1]):
        is_an_int32 = plain >> 31 in (0, -1)
        if is_an_int32 and (len(str(plain)) < len(str(word)) or 0 <= plain < word):
            yield plain

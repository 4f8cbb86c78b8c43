"""Guided decoding for a batch, in which a request that cannot go on fails alone."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np
import torch

from maskcheck.fast import matchers
from maskcheck.fast._arguments import describe, whole_number
from maskcheck.fast.bitmask import apply_token_bitmask_inplace, row_has_valid_token
from maskcheck.fast.matchers import Matcher

Batch = Mapping[int, Sequence[int]]
"""Tokens for each slot, in the order of the rows."""
Banned = Mapping[int, Collection[int]]

_COMPILERS = {"xgrammar": matchers.xgrammar_compiler, "llguidance": matchers.llguidance_compiler}
_NO_DRAFT = -1


@dataclass
class _Request:
    matcher: Matcher | None
    """None once there is nothing to guide: the request is unguided, has stopped or has failed."""
    failure: str | None = None
    length: int = 0
    """The tokens committed."""
    ahead: list[int] = field(default_factory=list)
    """The tokens past those that the matcher has accepted. Every rollback is counted from it."""
    dead_end: list[int] | None = None
    """The drafts after which the last `mask` found no valid token."""
    drafting_ended: bool = False

    def fail(self, reason: str) -> None:
        self.matcher, self.failure = None, reason

    def fail_at_dead_end(self, drafts: int) -> None:
        self.fail(f"dead end: no valid token at output position {self.length + drafts}")

    @contextmanager
    def contained(self) -> Iterator[None]:
        """Whatever goes wrong inside fails this request and no other."""
        try:
            yield
        except Exception as error:
            self.fail(f"the matcher raised {_explain(error)}")


class GuidedDecoder:
    """Masks logits to each request's grammar, with or without speculative drafts.

    `tokens` holds the bytes of each token, or none for a special one. `vocab_size` is the width of
    the logits. With `backend=None`, `admit` takes only ready matchers. Not thread-safe.
    """

    def __init__(
        self,
        tokens: Sequence[bytes],
        stop_tokens: Sequence[int],
        vocab_size: int | None = None,
        slots: int = 256,
        max_draft: int = 0,
        *,
        backend: Literal["xgrammar", "llguidance"] | None = "xgrammar",
        device: torch.device | str = "cpu",
    ) -> None:
        if not all(isinstance(text, bytes) for text in tokens):
            raise ValueError("tokens must be a sequence of bytes objects")
        stops = [whole_number("a stop token", token, least=0) for token in stop_tokens]
        if not stops or max(stops) >= len(tokens):
            raise ValueError(f"stop_tokens must name some of the {len(tokens)} tokens, got {stops}")
        if backend is not None and backend not in _COMPILERS:
            raise ValueError(f"backend must be 'xgrammar', 'llguidance' or None, got {backend!r}")
        size = len(tokens) if vocab_size is None else vocab_size
        self._size = whole_number("vocab_size", size, least=len(tokens))
        self._slots = whole_number("slots", slots, least=1)
        self._max_draft = whole_number("max_draft", max_draft, least=0)
        self._stop_tokens = frozenset(stops)
        self._compile = None if backend is None else _COMPILERS[backend](tokens, stops, self._size)
        self._requests: dict[int, _Request] = {}

        shape = (self._slots * (1 + self._max_draft), -(-self._size // 32))
        cuda = torch.device(device).type == "cuda"
        self._host = torch.empty(shape, dtype=torch.int32, device="cpu", pin_memory=cuda)
        self._words = self._host.numpy().view(np.uint32)
        self._bitmask = self._host.to(device)
        self._copied: Any = torch.cuda.Event() if cuda else None  # type: ignore[no-untyped-call]

    @classmethod
    def from_tokenizer(
        cls, tokenizer: Any, *, stop_tokens: Sequence[int] | None = None, **options: Any
    ) -> GuidedDecoder:
        """A decoder for a Hugging Face tokenizer. Its special tokens never count as text."""
        return cls(*matchers.read_tokenizer(tokenizer, stop_tokens), **options)

    def admit(
        self,
        slot: int,
        grammar: str | Mapping[str, Any] | type | Matcher | None,
        kind: Literal["ebnf", "json-schema", "regex"] = "ebnf",
    ) -> None:
        """Starts a request, in place of whatever `slot` held. With no grammar it is unguided.

        A dict or a Pydantic model is a JSON schema, whatever `kind` says.
        """
        if not 0 <= whole_number("slot", slot, least=0) < self._slots:
            raise ValueError(f"slot must be below {self._slots}, got {slot}")
        if kind not in matchers.KINDS:
            raise ValueError(f"kind must be one of {', '.join(matchers.KINDS)}, got {kind!r}")
        is_schema = matchers.is_schema(grammar)
        if not is_schema and not isinstance(grammar, str):
            if grammar is not None and not hasattr(grammar, "fill"):
                raise ValueError(
                    f"grammar must be text, a schema, a matcher or None, got {describe(grammar)}"
                )
            self._requests[slot] = _Request(cast("Matcher | None", grammar))
            return
        if self._compile is None:
            raise ValueError("a decoder with backend=None cannot compile a grammar")
        try:
            if is_schema or kind == "json-schema":
                matcher = self._compile(matchers.schema_text(grammar), "json-schema")
            else:
                matcher = self._compile(str(grammar), kind)
            self._requests[slot] = _Request(matcher)
        except Exception as error:
            self._requests[slot] = _Request(
                None, f"the grammar does not compile: {_explain(error)}"
            )

    def release(self, slot: int) -> None:
        """Frees `slot`, if it is held."""
        self._requests.pop(slot, None)

    def mask(
        self, logits: torch.Tensor, batch: Batch, *, banned: Banned | None = None
    ) -> dict[int, str]:
        """Masks, in place, one row for each request and one more for each of its drafts.

        `banned` names tokens that the caller masks too, so that a row left empty by both is seen
        as a dead end. Returns the reason for each request in `batch` that has failed.
        """
        work = self._read(batch, self._max_draft)
        bans = self._begin(logits, sum(1 + len(drafts) for _, _, drafts in work), banned)
        guided = np.zeros(len(logits), dtype=bool)
        first = 0
        for slot, request, drafts in work:
            request.dead_end, request.drafting_ended = None, False
            if self._in_range(request, drafts, _NO_DRAFT):
                with request.contained():
                    count = self._fill_rows(request, drafts, first, bans.get(slot, ()))
                    guided[first : first + count] = True
            first += 1 + len(drafts)
        self._apply(logits, guided)
        return _failures(work)

    def commit(self, batch: Batch) -> dict[int, str]:
        """Takes each request's accepted drafts and sampled token, and rolls back its other drafts.

        Returns the reason for each request in `batch` that has failed. Its tokens must be dropped.
        """
        work = self._read(batch, None)
        for _, request, tokens in work:
            stop = next((i for i, t in enumerate(tokens) if t in self._stop_tokens), len(tokens))
            if self._in_range(request, tokens[:stop], 0):
                with request.contained():
                    self._commit(request, tokens[: stop + 1])
        return _failures(work)

    def mask_draft(
        self, logits: torch.Tensor, batch: Batch, *, banned: Banned | None = None
    ) -> set[int]:
        """Masks one row of the draft model's logits for each request, after its drafts so far.

        Returns the slots for which further drafts are useless. A dead end here fails nothing.
        """
        work = self._read(batch, self._max_draft)
        bans = self._begin(logits, len(work), banned)
        guided = np.zeros(len(logits), dtype=bool)
        for row, (slot, request, drafts) in enumerate(work):
            if self._in_range(request, drafts, _NO_DRAFT) and not request.drafting_ended:
                with request.contained():
                    if self._seek(request, drafts):
                        guided[row] = self._fill(request, row, bans.get(slot, ()))
                request.drafting_ended = not guided[row]
        self._apply(logits, guided)
        return {slot for slot, request, _ in work if request.drafting_ended or request.failure}

    def rollback_drafts(self) -> None:
        """Ends the drafting loop: every matcher goes back to its committed tokens."""
        for request in self._requests.values():
            request.drafting_ended = False
            if request.ahead:
                with request.contained():
                    self._seek(request, [])

    def _read(self, batch: Batch, most: int | None) -> list[tuple[int, _Request, list[int]]]:
        """Checks the whole batch before any request changes."""
        if not isinstance(batch, Mapping):
            raise ValueError(f"batch must map slots to lists of tokens, got {describe(batch)}")
        work = []
        for slot, tokens in batch.items():
            if slot not in self._requests:
                raise ValueError(f"slot {slot!r} holds no request; admit one first")
            try:
                ids = [operator.index(token) for token in tokens]
            except TypeError:
                raise ValueError(f"slot {slot} needs a list of token ids, got {tokens!r}") from None
            if most is not None and len(ids) > most:
                raise ValueError(f"slot {slot} has {len(ids)} drafts, but max_draft is {most}")
            work.append((slot, self._requests[slot], ids))
        return work

    def _begin(self, logits: torch.Tensor, rows: int, banned: Banned | None) -> Banned:
        shape, device = (rows, self._size), self._bitmask.device
        if not isinstance(logits, torch.Tensor) or logits.shape != shape or logits.device != device:
            raise ValueError(f"logits must be {list(shape)} on {device}, got {describe(logits)}")
        bans = banned or {}
        if not all(0 <= token < self._size for tokens in bans.values() for token in tokens):
            raise ValueError(f"banned tokens must be from 0 to {self._size - 1}")
        if self._copied is not None:
            # The last copy must have read the host buffer. It has, if its samples were fetched.
            self._copied.synchronize()
        return bans

    def _in_range(self, request: _Request, tokens: list[int], least: int) -> bool:
        """Whether `request` is guided, and still is after a check of its token ids."""
        for token in tokens:
            if request.matcher is not None and not least <= token < self._size:
                request.fail(f"token id {token} is outside the vocabulary of {self._size}")
        return request.matcher is not None

    def _seek(self, request: _Request, tokens: list[int]) -> bool:
        """Moves the matcher to just after `tokens`. False if a stop or a rejection comes first."""
        matcher, ahead = request.matcher, request.ahead
        if matcher is None:
            return False
        shared = 0
        while shared < min(len(ahead), len(tokens)) and ahead[shared] == tokens[shared]:
            shared += 1
        if shared < len(ahead):
            matcher.rollback(len(ahead) - shared)
            del ahead[shared:]
        for token in tokens[shared:]:
            if token == _NO_DRAFT or token in self._stop_tokens or not matcher.accept(token):
                return False
            ahead.append(token)
        return True

    def _fill(self, request: _Request, row: int, banned: Collection[int]) -> bool:
        """Fills a row of the host buffer. False at a dead end."""
        assert request.matcher is not None
        request.matcher.fill(self._host, row)
        for token in map(int, banned):
            self._words[row, token // 32] &= np.uint32(0xFFFFFFFF ^ 1 << token % 32)
        return row_has_valid_token(self._host[row], self._size)

    def _fill_rows(
        self, request: _Request, drafts: list[int], first: int, banned: Collection[int]
    ) -> int:
        """Returns how many of the request's rows are guided."""
        for position in range(1 + len(drafts)):
            if not self._seek(request, drafts[:position]):
                return position
            if not self._fill(request, first + position, banned):
                request.dead_end = drafts[:position]
                if position == 0:
                    request.fail_at_dead_end(0)
                return position
        return 1 + len(drafts)

    def _commit(self, request: _Request, tokens: list[int]) -> None:
        assert request.matcher is not None
        dead, stops = request.dead_end, bool(tokens) and tokens[-1] in self._stop_tokens
        if dead is not None and len(tokens) > len(dead) and tokens[: len(dead)] == dead:
            # That token was sampled from an unguided row.
            request.fail_at_dead_end(len(dead))
        elif not self._seek(request, tokens[:-1] if stops else tokens) or (
            stops and not request.matcher.accept(tokens[-1])
        ):
            token, position = tokens[len(request.ahead)], request.length + len(request.ahead)
            request.fail(f"the grammar does not allow token {token} at output position {position}")
        elif stops:
            request.matcher = None
        request.length += len(tokens)
        request.ahead.clear()
        request.dead_end, request.drafting_ended = None, False

    def _apply(self, logits: torch.Tensor, guided: np.ndarray[Any, Any]) -> None:
        """One copy and one kernel at most, with or without dead ends."""
        if not guided.any():
            return
        rows = len(guided)
        self._words[:rows][~guided] = 0xFFFFFFFF
        if self._bitmask is not self._host:
            self._bitmask[:rows].copy_(self._host[:rows], non_blocking=self._copied is not None)
        if self._copied is not None:
            self._copied.record(torch.cuda.current_stream(logits.device))
        apply_token_bitmask_inplace(logits, self._bitmask[:rows], vocab_size=self._size)


def _failures(work: list[tuple[int, _Request, list[int]]]) -> dict[int, str]:
    return {slot: request.failure for slot, request, _ in work if request.failure is not None}


def _explain(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"

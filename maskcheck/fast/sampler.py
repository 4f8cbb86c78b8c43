"""A sampler for a changing batch of requests, each with its own parameters and history."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
import torch

from maskcheck.fast import matchers
from maskcheck.fast._arguments import Array, check_logits, check_vocab, describe, whole_number
from maskcheck.fast._backends import Backend, check_backend, choose_backend, kernels
from maskcheck.fast._draw import NO_TOKEN
from maskcheck.fast._operators import never_traced
from maskcheck.fast._step import Stepper, admission
from maskcheck.fast._step.admission import Tokens, token_ids
from maskcheck.fast._step.guide import Guide
from maskcheck.fast._step.log_probs import Asked, log_probs_of
from maskcheck.fast._step.state import Integer, Number, Request, State

Grammar: TypeAlias = str | Mapping[str, Any] | type | matchers.Matcher

_STEPPERS = {"torch": "_step.eager", "numba": "_numba.step", "triton": "_triton.step"}
_NOTHING = np.empty(0, np.int64)
_LONGEST_OUTPUT = 2**62


class Sampled(NamedTuple):
    tokens: torch.Tensor
    """int64, on the sampler's device. A request that has no token left gets -1."""
    log_probs: list[dict[int, float] | None]
    """None for a request that did not ask, or that got no token."""


def _stop_tokens(eos_token: int | Sequence[int], vocab: int) -> list[int]:
    given = [eos_token] if isinstance(eos_token, numbers.Integral) else eos_token
    return list(token_ids("eos_token", given, vocab).tolist())


def _by_value(ids: Any) -> Any:
    """A tensor hashes by its identity, so its values are the ids."""
    return ids.tolist() if isinstance(ids, torch.Tensor) else ids


class Sampler:
    """Bans, bias, penalties, temperature, top-k, top-p, min-p and the draw, in that order.

    At most `slots` requests are live at once. `eos_token` is one id, or a list of all that end a
    request. `tokens` holds the bytes of each token, which a grammar or a JSON schema needs.
    Not thread-safe.
    """

    def __init__(
        self,
        vocab_size: int,
        slots: int,
        eos_token: int | Sequence[int],
        *,
        tokens: Sequence[bytes] | None = None,
        device: torch.device | str = "cpu",
        backend: Backend | None = None,
    ) -> None:
        vocab = whole_number("vocab_size", vocab_size, least=1)
        check_vocab(vocab)
        check_backend(backend)
        slots = whole_number("slots", slots, least=1)
        self._stop_tokens = _stop_tokens(eos_token, vocab)
        if tokens is not None and (
            len(tokens) > vocab or not all(isinstance(text, bytes) for text in tokens)
        ):
            raise ValueError(f"tokens must be a sequence of at most {vocab} bytes objects")
        self._spellings = tokens
        self._state = State(vocab, slots, self._stop_tokens, torch.device(device))
        module = kernels(_STEPPERS[choose_backend(backend, self._state.numbers)])
        self._stepper: Stepper = module.Stepper(self._state)
        self._free = list(reversed(range(slots)))
        self._slot_of: dict[Hashable, int] = {}
        # The few requests that need the host at each step, by slot.
        self._guides: dict[int, Guide] = {}
        self._asked: dict[int, Asked] = {}

    @classmethod
    def from_tokenizer(
        cls,
        tokenizer: Any,
        vocab_size: int,
        slots: int,
        eos_token: int | Sequence[int] | None = None,
        **options: Any,
    ) -> Sampler:
        """A sampler that can follow grammars in a Hugging Face tokenizer's tokens."""
        given = None if eos_token is None else _stop_tokens(eos_token, vocab_size)
        tokens, stop_tokens = matchers.read_tokenizer(tokenizer, given)
        return cls(vocab_size, slots, stop_tokens, tokens=tokens, **options)

    def admit(
        self,
        request: Hashable,
        prompt_tokens: Tokens,
        output_tokens: Tokens = (),
        *,
        temperature: float = 1.0,
        top_k: int | None = None,
        top_p: float | None = None,
        min_p: float | None = None,
        seed: int | None = None,
        repetition_penalty: float = 1.0,
        frequency_penalty: float = 0.0,
        presence_penalty: float = 0.0,
        logit_bias: Mapping[int, float] | None = None,
        allowed_token_ids: Tokens | None = None,
        bad_words: Sequence[Tokens] | None = None,
        min_tokens: int = 0,
        logprobs: int | None = None,
        logprob_token_ids: Tokens | None = None,
        grammar: Grammar | None = None,
    ) -> int:
        """Makes a request live, and returns its slot. To resume one, give its output so far.

        A bad argument raises ValueError, and leaves the sampler as it was.
        """
        request = _by_value(request)
        if request in self._slot_of:
            raise ValueError(f"request {request!r} is already live; release it first")
        if not self._free:
            raise ValueError(f"all {self._state.slots} slots are taken; release a request first")
        vocab = self._state.vocab
        prompt = token_ids("prompt_tokens", prompt_tokens, vocab)
        output = token_ids("output_tokens", output_tokens, vocab)
        filters = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
        penalties = {
            "repetition_penalty": repetition_penalty,
            "frequency_penalty": frequency_penalty,
            "presence_penalty": presence_penalty,
        }
        own_numbers = admission.read_numbers(filters, penalties, vocab)
        is_penalised = tuple(own_numbers[Number.REPETITION :]) != admission.NO_PENALTIES
        seen, counted = (prompt, output) if is_penalised else (_NOTHING, _NOTHING)
        listed = admission.listed(seen, counted, logit_bias, vocab)
        words = admission.words(bad_words, output, vocab)
        allowed = self._read_allowed(allowed_token_ids)
        asked = self._read_asked(logprobs, logprob_token_ids)
        min_tokens = whole_number("min_tokens", min_tokens, least=0)
        seed = admission.read_seed(seed)
        # This comes last, since it advances a matcher that the caller may try again with.
        guide = None if grammar is None else self._new_guide(grammar, allowed, output)

        integers = np.empty(len(Integer), np.int64)
        integers[Integer.SEED] = seed
        integers[Integer.POSITION] = len(output)
        integers[Integer.MIN_TOKENS] = min(min_tokens, _LONGEST_OUTPUT)
        integers[Integer.LISTED] = len(listed[0])
        integers[Integer.WORD_TOKENS] = len(words[0])
        integers[Integer.RESTRICTED] = guide is not None or len(allowed) > 0
        integers[Integer.PENALISED] = is_penalised
        self._state.write(self._free[-1], Request(own_numbers, integers, *listed, *words, allowed))

        slot = self._slot_of[request] = self._free.pop()
        if guide is not None:
            self._guides[slot] = guide
        if asked is not None:
            self._asked[slot] = asked
        return slot

    def release(self, request: Hashable) -> None:
        """Frees the request's slot, if it is live."""
        if (slot := self._slot_of.pop(_by_value(request), None)) is not None:
            self._guides.pop(slot, None)
            self._asked.pop(slot, None)
            self._free.append(slot)

    @never_traced
    def step(self, requests: Sequence[Hashable], logits: torch.Tensor) -> Sampled:
        """Draws a token for each request from its row of `logits`, and adds it to its history.

        The logits are left alone.
        """
        try:
            slots = [self._slot_of[request] for request in _by_value(requests)]
        except KeyError as error:
            raise ValueError(f"request {error} is not live; admit it first") from None
        rows = len(slots)
        if rows > 1 and len(set(slots)) < rows:
            raise ValueError("requests must name each request once")
        self._check_logits(logits, rows)
        if not rows:
            return Sampled(logits.new_empty(0, dtype=torch.int64), [])
        if (self._guides or self._asked) and any(
            slot in self._guides or slot in self._asked for slot in slots
        ):
            return self._step_with_host(slots, logits)
        return Sampled(self._stepper.step(slots, logits), [None] * rows)

    @never_traced
    def step_slots(self, slots: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """As `step`, for an int64 tensor of the slots that `admit` returned, each at most once.

        A row whose slot is -1 is padding, and gets -1. The Triton back end reads nothing on the
        host here, so a CUDA graph can capture the call. It has no log-probs and no grammars.
        """
        device = self._state.device
        is_tensor = isinstance(slots, torch.Tensor)
        if not is_tensor or (slots.dim(), slots.dtype, slots.device) != (1, torch.int64, device):
            raise ValueError(f"slots must be int64 [rows] on {device}, got {describe(slots)}")
        if self._guides:
            raise ValueError("a live request has a grammar, which only step can follow")
        self._check_logits(logits, len(slots))
        if device.type == "cpu":  # Elsewhere, reading them would make the host wait.
            self._check_slots(slots.tolist())
        return self._stepper.step(slots.contiguous(), logits) if len(slots) else slots.clone()

    def _check_slots(self, slots: list[int]) -> None:
        named = [slot for slot in slots if 0 <= slot < self._state.slots]
        if len(set(named)) < len(named):
            raise ValueError("slots must name each slot once")
        if free := set(named).intersection(self._free):
            raise ValueError(f"slot {min(free)} holds no request; padding is -1")

    def _check_logits(self, logits: torch.Tensor, rows: int) -> None:
        state = self._state
        check_logits("logits", logits)
        if logits.shape != (rows, state.vocab) or logits.device != state.device:
            raise ValueError(
                f"logits must be [{rows}, {state.vocab}] on {state.device}, "
                f"got {describe(logits)} on {logits.device}"
            )

    def _step_with_host(self, slots: list[int], logits: torch.Tensor) -> Sampled:
        for slot in slots:
            if slot in self._guides:
                self._guides[slot].restrict(self._state, slot)
        tokens = self._stepper.step(slots, logits)
        log_probs: list[dict[int, float] | None] = [None] * len(slots)
        room = logits.new_empty(self._state.vocab, dtype=torch.float32)
        for row, (slot, token) in enumerate(zip(slots, tokens.tolist(), strict=True)):
            if token != NO_TOKEN and slot in self._guides:
                self._guides[slot].follow(token)
            if token != NO_TOKEN and slot in self._asked:
                log_probs[row] = log_probs_of(logits[row], token, self._asked[slot], room)
        return Sampled(tokens, log_probs)

    def _read_allowed(self, allowed_token_ids: Tokens | None) -> Array:
        if allowed_token_ids is None:
            return _NOTHING
        ids = token_ids("allowed_token_ids", allowed_token_ids, self._state.vocab)
        if not len(ids):
            raise ValueError("allowed_token_ids must name a token, or be None to allow all")
        return admission.bitmask(ids, self._state.vocab)

    def _read_asked(self, logprobs: int | None, ids: Tokens | None) -> Asked | None:
        if logprobs is None and ids is None:
            return None
        return Asked(
            0 if logprobs is None else whole_number("logprobs", logprobs, least=0),
            [] if ids is None else token_ids("logprob_token_ids", ids, self._state.vocab).tolist(),
        )

    @functools.cached_property
    def _compile(self) -> matchers.Compiler:
        """xgrammar is imported by the first request that needs it."""
        if self._spellings is None or not self._stop_tokens:
            raise ValueError(
                "a grammar needs a Sampler that has tokens and an eos_token; see from_tokenizer"
            )
        return matchers.xgrammar_compiler(self._spellings, self._stop_tokens, self._state.vocab)

    def _matcher_of(self, grammar: Any) -> matchers.Matcher:
        if isinstance(grammar, str) or matchers.is_schema(grammar):
            compile_grammar = self._compile
            try:
                if isinstance(grammar, str):
                    return compile_grammar(grammar, "ebnf")
                return compile_grammar(matchers.schema_text(grammar), "json-schema")
            except (RuntimeError, TypeError) as error:
                raise ValueError(f"the grammar does not compile: {error}".strip()) from None
        if not (hasattr(grammar, "fill") and hasattr(grammar, "accept")):
            raise ValueError(
                "grammar must be EBNF text, a JSON schema or an object with the methods fill and "
                f"accept, got {describe(grammar)}"
            )
        return cast(matchers.Matcher, grammar)

    def _new_guide(self, grammar: Grammar, allowed: Array, output: Array) -> Guide:
        guide = Guide(self._matcher_of(grammar), allowed, frozenset(self._stop_tokens))
        for position, token in enumerate(output.tolist()):
            if not guide.accept(token):
                raise ValueError(
                    f"the grammar does not allow token {token} at output position {position}"
                )
        return guide

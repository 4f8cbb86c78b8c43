"""xgrammar and llguidance behind one small interface, with the same answers at the edges."""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import torch
from packaging.specifiers import SpecifierSet

KINDS = ("ebnf", "json-schema", "regex")
SUPPORTED = {
    # The oldest release that has been run. From it on, a matcher can roll back any distance.
    "xgrammar": ">=0.1.23",
    # Earlier releases take only one stop token.
    "llguidance": ">=1.7",
}


class Matcher(Protocol):
    def accept(self, token: int) -> bool:
        """Advances by `token`, or returns False and changes nothing."""

    def fill(self, bitmask: torch.Tensor, row: int) -> None:
        """Writes the allowed tokens into one row. At a dead end there are none."""

    def rollback(self, count: int) -> None:
        """Takes back the last `count` accepted tokens."""


Compiler = Callable[[str, str], Matcher]
"""From a grammar and its kind to a new matcher. Raises if the grammar does not compile."""


def import_backend(name: str) -> Any:
    """The back end's module. Raises ImportError if it is missing, or is not a supported release."""
    wanted = SUPPORTED[name]
    try:
        installed = importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        message = f"a grammar needs {name}{wanted}, which is not installed"
        raise ModuleNotFoundError(message, name=name) from None
    if not SpecifierSet(wanted).contains(installed, prereleases=True):
        raise ImportError(f"a grammar needs {name}{wanted}, and {installed} is installed")
    return importlib.import_module(name)


def read_tokenizer(
    tokenizer: Any, stop_tokens: Sequence[int] | None
) -> tuple[list[bytes], list[int]]:
    """The bytes of a Hugging Face tokenizer's tokens, and its stop tokens unless they are given."""
    xgrammar = import_backend("xgrammar")
    stops = None if stop_tokens is None else list(stop_tokens)
    info = xgrammar.TokenizerInfo.from_huggingface(tokenizer, stop_token_ids=stops)
    special = {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}
    tokens = [b"" if t in special else text for t, text in enumerate(info.decoded_vocab)]
    return tokens, info.stop_token_ids


def is_schema(grammar: object) -> bool:
    """Whether it is a dict or a Pydantic model."""
    return isinstance(grammar, Mapping) or hasattr(grammar, "model_json_schema")


def schema_text(schema: Any) -> str:
    """A JSON schema, given as text, a mapping or a Pydantic model, as text that is surely JSON."""
    if isinstance(schema, str):
        # llguidance reads a schema inside a grammar, where text after it would be more rules.
        json.loads(schema)
        return schema
    data = schema.model_json_schema() if hasattr(schema, "model_json_schema") else dict(schema)
    return json.dumps(data, ensure_ascii=False, allow_nan=False)


def xgrammar_compiler(tokens: Sequence[bytes], stop_tokens: Sequence[int], size: int) -> Compiler:
    xgrammar = import_backend("xgrammar")

    # xgrammar lets a stop token's spelling finish a sentence, but that text is never output.
    spelled = [b"" if token in stop_tokens else text for token, text in enumerate(tokens)]
    # Before 0.2.5, xgrammar crashes the process when it is offered an id past the tokens.
    spelled += [b""] * (size - len(tokens))
    info = xgrammar.TokenizerInfo(spelled, vocab_size=size, stop_token_ids=list(stop_tokens))
    compiler = xgrammar.GrammarCompiler(info, cache_limit_bytes=2**28)
    by_kind = {
        "ebnf": compiler.compile_grammar,
        "json-schema": compiler.compile_json_schema,
        "regex": compiler.compile_regex,
    }
    return lambda grammar, kind: XgrammarMatcher(xgrammar.GrammarMatcher(by_kind[kind](grammar)))


class XgrammarMatcher:
    def __init__(self, matcher: Any) -> None:
        self._matcher = matcher

    def accept(self, token: int) -> bool:
        return bool(self._matcher.accept_token(token))

    def fill(self, bitmask: torch.Tensor, row: int) -> None:
        self._matcher.fill_next_token_bitmask(bitmask, row)

    def rollback(self, count: int) -> None:
        self._matcher.rollback(count)


def llguidance_compiler(tokens: Sequence[bytes], stop_tokens: Sequence[int], size: int) -> Compiler:
    llguidance = import_backend("llguidance")
    tokenizer = llguidance_tokenizer(tokens, stop_tokens, size)

    def build(grammar: str, kind: str) -> Matcher:
        matcher = llguidance.LLMatcher(tokenizer, unforced_lark(grammar, kind), log_level=0)
        if matcher.is_error():
            raise ValueError(matcher.get_error())
        return _RecoveringMatcher(matcher, stop_tokens)

    return build


def unforced_lark(grammar: str, kind: str) -> str:
    """`grammar` for llguidance, with masks that are not narrowed to one spelling of forced text."""
    from llguidance.gbnf_to_lark import gbnf_to_lark

    if kind == "ebnf":
        rules = gbnf_to_lark(grammar)
    elif kind == "regex":
        escaped = re.sub(r"\\.|/|\n", lambda m: {"/": r"\/", "\n": r"\n"}.get(m[0], m[0]), grammar)
        rules = f"start: /{escaped}/"
    else:
        rules = f"start: %json {grammar}"
    return f'%llguidance {{"no_forcing": true}}\n{rules}'


def llguidance_tokenizer(tokens: Sequence[bytes], stop_tokens: Sequence[int], size: int) -> Any:
    import llguidance

    wrapper = llguidance.TokenizerWrapper(_Spellings(tokens, stop_tokens, size))
    return llguidance.LLTokenizer(wrapper, eos_token=list(stop_tokens))


class _Spellings:
    """What llguidance reads from a tokenizer."""

    bos_token_id = None

    def __init__(self, tokens: Sequence[bytes], stop_tokens: Sequence[int], size: int) -> None:
        # Its `n_vocab` does not pad a tokenizer of this kind.
        padded = [*tokens, *[b""] * (size - len(tokens))]
        self.tokens = [b"" if token in stop_tokens else text for token, text in enumerate(padded)]
        self.eos_token_id = stop_tokens[0]

    def __call__(self, text: bytes) -> list[int]:
        # It tokenizes only forced text, and forcing is off.
        return []


class LlguidanceMatcher:
    """As llguidance has it: a dead end gives the stop tokens alone, and a permanent error."""

    def __init__(self, matcher: Any, stop_tokens: Sequence[int]) -> None:
        self._matcher = matcher
        self._stop_tokens = stop_tokens
        self._stopped = False

    def accept(self, token: int) -> bool:
        if self._stopped:
            return False
        # Whether llguidance counts a stop token as a step depends on the state, so it sees none.
        if token in self._stop_tokens:
            self._stopped = bool(self._matcher.is_accepting())
            return self._stopped
        return bool(self._matcher.try_consume_tokens([token]))

    def fill(self, bitmask: torch.Tensor, row: int) -> None:
        words = bitmask[row]
        self._matcher.unsafe_compute_mask_ptr(words.data_ptr(), 4 * len(words))

    def rollback(self, count: int) -> None:
        steps, self._stopped = count - self._stopped, False
        if steps and not self._matcher.rollback(steps):
            raise RuntimeError(self._matcher.get_error())


class _RecoveringMatcher(LlguidanceMatcher):
    """Gives an empty row at a dead end and stays usable, since a draft's dead end is not final."""

    def __init__(self, matcher: Any, stop_tokens: Sequence[int]) -> None:
        super().__init__(matcher.deep_copy(), stop_tokens)
        self._fresh = matcher
        self._accepted: list[int] = []

    def accept(self, token: int) -> bool:
        accepted = super().accept(token)
        if self._matcher.is_error():
            raise RuntimeError(self._matcher.get_error())
        if accepted:
            self._accepted.append(token)
        return accepted

    def fill(self, bitmask: torch.Tensor, row: int) -> None:
        super().fill(bitmask, row)
        if not self._matcher.is_error():
            return
        if not self._matcher.get_error().startswith("NoExtensionBias"):
            raise RuntimeError(self._matcher.get_error())
        bitmask[row] = 0
        self._matcher = self._fresh.deep_copy()
        self._matcher.consume_tokens(self._accepted)

    def rollback(self, count: int) -> None:
        super().rollback(count)
        del self._accepted[len(self._accepted) - count :]
        # llguidance keeps its last mask across a rollback, and would reuse it after other tokens
        # that lead to the same depth. Computing one here replaces it.
        self._matcher.compute_bitmask()

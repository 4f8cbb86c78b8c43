"""The speculative case: a tiny target model, a tiny draft model, and a plan for the requests."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from maskcheck.batch.logits import MAX_WIDTH
from maskcheck.batch.numbers import excerpt, rounded
from maskcheck.contracts.draws.case import bins as binned
from maskcheck.contracts.draws.case import limits
from maskcheck.contracts.draws.case.sampling import check_settings, show_setting
from maskcheck.contracts.masks.case import PARAMETERS
from maskcheck.oracle.keep_mask import Params
from maskcheck.oracle.speculative import ROOT, Model, Tokens, chain, proposal, residual_mass

Table = tuple[tuple[float, ...], ...]
_OWN_KEYWORDS = ("num_drafts", "uniforms", "seeds", "positions", "generator", "greedy", "parents")
KEYWORDS = (*_OWN_KEYWORDS, *PARAMETERS)
MAX_TOKENS, MAX_STATES, MAX_DRAFTS, MAX_LISTED = 256, 16, 32, 1024
MAX_SEQUENCES, MAX_DRAFTS_IN_A_LAW = 256, 6
"""A case that measures a distribution lists every sequence of k + 1 tokens."""
MAX_BATCH_CELLS, MAX_CELLS = 1 << 24, 1 << 30
_RARE = 1e-3
"""A draft below this probability moves a distribution too little for statistics to show."""


@dataclass(frozen=True)
class Request:
    drafts: Tokens
    """As columns of the models' rows."""
    uniforms: tuple[float, ...]
    """One for each of the k slots, and one for the final token."""
    seed: int = 0
    position: int = 0
    greedy: bool = False


@dataclass(frozen=True)
class Listed:
    """One call, with chosen drafts and chosen coins."""

    requests: tuple[Request, ...]


@dataclass(frozen=True)
class Sampled:
    """Many requests with random drafts and coins. They take the `num_drafts` in turn."""

    num_drafts: tuple[int, ...]
    batch: int
    calls: int
    position: int = 0
    same_seeds: bool = False
    """Each call is a later step of the same requests. Otherwise each request has a new seed."""


@dataclass(frozen=True)
class Swept:
    """Every tuple of drafts, with each threshold of the coins found to `bits` bits."""

    num_drafts: tuple[int, ...]
    bits: int
    bits_per_call: int
    """More means fewer calls, and many more requests in each."""


@dataclass(frozen=True)
class SpeculativeCase:
    target: Table
    draft: Table
    """Float32 probabilities, with a row for each state of `oracle.speculative.Model`."""
    parents: Tokens
    """For each of the k slots, the slot that it follows, or -1."""
    plan: Listed | Sampled | Swept
    seed: int = 0
    """It seeds the generators."""
    with_probs: bool = True
    """False passes `draft_probs=None`, as for n-gram drafts."""
    dead_rows: Literal["valid", "zeros", "nan"] = "valid"
    """What the target's rows hold after a draft of probability 0."""
    width: int | None = None
    ids: Tokens | None = None
    """In a wider vocabulary: its size, and the id of each column. The rest have probability 0."""
    bins: binned.Binning | None = None
    """In place of `ids`: each column is spread over a bin of the wider vocabulary's tokens."""
    sampling: tuple[Params, ...] = ()
    """For a target that starts from logits. The requests take these settings in turn."""
    views: bool = False
    """No tensor is contiguous."""

    def __post_init__(self) -> None:
        self._check_models()
        self._check_bins()
        check_settings(self.sampling)
        if self.k > MAX_DRAFTS or not all(ROOT <= p < n for n, p in enumerate(self.parents)):
            raise ValueError(f"parents should be -1 or earlier slots, for up to {MAX_DRAFTS} slots")
        siblings = max(map(self.parents.count, self.parents), default=0)
        if any(sum(q > 0 for q in row) < siblings for row in self.draft):
            raise ValueError("each row of draft should have a token for each sibling")
        if isinstance(self.plan, Listed):
            self._check_requests(self.plan.requests)
        else:
            self._check_law(self.plan)
        calls = self.plan.calls if isinstance(self.plan, Sampled) else 1
        cells = self.requests * (self.k + 1) * self.vocab
        if cells > MAX_BATCH_CELLS * calls or cells > MAX_CELLS:
            raise ValueError(
                f"it would expand past {MAX_BATCH_CELLS} values a call, or {MAX_CELLS}"
            )

    def _check_models(self) -> None:
        for name, table in (("target", self.target), ("draft", self.draft)):
            if not 1 <= len(table) <= MAX_STATES or not 1 <= len(table[0]) <= MAX_TOKENS:
                raise ValueError(f"{name} should have 1 to {MAX_STATES} rows of 1 to {MAX_TOKENS}")
            for row in table:
                if len(row) != self.tokens or not all(p == 0 or 1e-30 <= p <= 1 for p in row):
                    raise ValueError(f"{name} should have rows of {self.tokens} probabilities")
                if abs(math.fsum(row) - 1) > 2.0**-21:
                    raise ValueError(f"each row of {name} should sum to 1, within float32 rounding")
        ids = self.token_ids
        if not 1 <= self.vocab <= MAX_WIDTH or not len(ids) == len(set(ids)) == self.tokens:
            raise ValueError(f"ids should name each column once, in a width of up to {MAX_WIDTH}")
        if not all(0 <= token < self.vocab for token in ids):
            raise ValueError("ids should be below width")

    def _check_bins(self) -> None:
        if self.bins is None:
            return
        if self.ids or self.is_tree or not isinstance(self.plan, Sampled):
            raise ValueError("bins go with a sampled chain of drafts, and without ids")
        if self.tokens > binned.MOST_BINS or self.vocab < binned.LEAST_WIDTH:
            limit = f"{binned.MOST_BINS} columns, and a width from {binned.LEAST_WIDTH}"
            raise ValueError(f"bins need up to {limit}")

    def _check_requests(self, requests: Sequence[Request]) -> None:
        if not 1 <= len(requests) <= MAX_LISTED:
            raise ValueError(f"there should be 1 to {MAX_LISTED} requests")
        for request in requests:
            limits.check_calls(1, 1, (self.seed, request.seed, request.position))
            coins = request.uniforms
            if len(coins) != self.k + 1 or not all(0 <= u <= 1 - 2.0**-24 for u in coins):
                raise ValueError(f"a request should have {self.k + 1} float32 uniforms in [0, 1)")
        for drafts in {request.drafts for request in requests}:
            if len(drafts) > self.k or not all(
                0 <= token < self.tokens
                and proposal(self.draft_model, self.parents, drafts[:slot])[token]
                for slot, token in enumerate(drafts)
            ):
                raise ValueError(f"the draft model cannot propose {excerpt(drafts)}")

    def _check_law(self, plan: Sampled | Swept) -> None:
        counts = plan.num_drafts
        if not counts or len(set(counts)) < len(counts) or not set(counts) <= {*range(self.k + 1)}:
            raise ValueError(f"num_drafts should hold different numbers from 0 to {self.k}")
        if self.k > MAX_DRAFTS_IN_A_LAW or self.tokens ** (self.k + 1) > MAX_SEQUENCES:
            raise ValueError(
                f"it has over {MAX_DRAFTS_IN_A_LAW} slots or {MAX_SEQUENCES} sequences"
            )
        if isinstance(plan, Sampled):
            limits.check_calls(plan.calls, self.requests, (self.seed, plan.position))
            if plan.batch < len(counts):
                raise ValueError("batch should have room for each of num_drafts")
        else:
            limits.check_calls(1, 1, (self.seed,))
            if not (1 <= plan.bits <= 23 and 1 <= plan.bits_per_call <= 5) or self.vocab > 256:
                raise ValueError(
                    "bits should be 1 to 23, bits_per_call 1 to 5, and width up to 256"
                )

    @property
    def k(self) -> int:
        return len(self.parents)

    @property
    def tokens(self) -> int:
        """The number of columns in the models' rows."""
        return len(self.target[0])

    @property
    def vocab(self) -> int:
        return self.tokens if self.width is None else self.width

    @property
    def token_ids(self) -> Tokens:
        return tuple(range(self.tokens)) if self.ids is None else self.ids

    @property
    def unit(self) -> str:
        """What the numbers in an outcome's answers stand for."""
        return "bin" if self.bins else "token"

    @property
    def settings(self) -> tuple[Params, ...]:
        return self.sampling or (Params(),)

    @property
    def is_padded(self) -> bool:
        return self.num_drafts != {self.k}

    @property
    def has_greedy(self) -> bool:
        return isinstance(self.plan, Listed) and any(one.greedy for one in self.plan.requests)

    @property
    def is_tree(self) -> bool:
        return self.parents != chain(self.k)

    @cached_property
    def target_model(self) -> Model:
        return Model(rounded(self.target, "float32").tolist())

    @cached_property
    def draft_model(self) -> Model:
        return Model(rounded(self.draft, "float32").tolist())

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def num_drafts(self) -> set[int]:
        if isinstance(self.plan, Listed):
            return {len(request.drafts) for request in self.plan.requests}
        return set(self.plan.num_drafts)

    @property
    def requests(self) -> int:
        """How many requests it makes; for a sweep, how many tuples of drafts it has at most."""
        if isinstance(self.plan, Listed):
            return len(self.plan.requests)
        if isinstance(self.plan, Sampled):
            return self.plan.batch * self.plan.calls
        return sum(self.tokens**count for count in self.plan.num_drafts)

    @property
    def cost(self) -> int:
        if isinstance(self.plan, Swept):
            return 10 + self.requests
        calls = self.plan.calls if isinstance(self.plan, Sampled) else 1
        return 1 + calls // 16 + self.requests * (self.k + 1) * self.vocab // 80_000

    def but(self, **changes: Any) -> SpeculativeCase:
        return dataclasses.replace(self, **changes)

    def as_ids(self, columns: Sequence[int]) -> list[int]:
        ids = self.token_ids
        return [ids[column] for column in columns]

    def nearly_equal_after(self, prefix: Sequence[int]) -> bool:
        """Whether the two models' rows differ there by little more than float32 rounding."""
        return self.with_probs and residual_mass(self.target_model, self.draft_model, prefix) < 1e-6

    def has_draft_in_a_dead_row(self, request: int) -> bool:
        """Whether another of the request's drafts may follow one that is impossible."""
        if self.dead_rows == "valid":
            return False
        if not isinstance(self.plan, Listed):
            return max(self.num_drafts) > 1
        drafts = self.plan.requests[request].drafts
        return any(not self.target_model.after(drafts[:n])[x] for n, x in enumerate(drafts[:-1]))

    def is_rare_and_sure(self, request: Request) -> bool:
        """Whether its only draft is too rare for statistics, and has p / q well above 1."""
        if request.greedy or not self.with_probs or len(request.drafts) != 1:
            return False
        p, q = (table[0][request.drafts[0]] for table in (self.target, self.draft))
        return q < _RARE and p > 1.5 * q

    def show(self) -> Iterator[str]:
        for name, table in (("target", self.target), ("draft", self.draft)):
            yield f"{name} rows {', '.join(excerpt(row, 13) for row in table)}"
        if max(len(self.target), len(self.draft)) > 1:
            yield "after row r and column c comes row (r + c + 1) mod the number of rows"
        if self.bins:
            yield f"each column is a bin of the {self.vocab} tokens: {binned.WORDS[self.bins]}"
        elif self.width is not None or self.ids is not None:
            yield f"the columns are tokens {excerpt(self.token_ids)} of {self.vocab}"
        if self.sampling:
            settings = "; ".join(map(show_setting, self.sampling))
            yield f"logits give those rows under these settings, taken in turn: {settings}"
        setting = [f"k {self.k}", f"generator seed {self.seed}"]
        if self.is_tree:
            setting.append(f"parents {list(self.parents)}")
        if self.views:
            setting.append("every tensor a view")
        if not self.with_probs:
            setting.append("draft_probs None")
        if self.dead_rows != "valid":
            setting.append(f"{self.dead_rows} in the target's rows after an impossible draft")
        yield ", ".join(setting)
        yield from self._show_plan(self.plan)

    def _show_plan(self, plan: Listed | Sampled | Swept) -> Iterator[str]:
        if isinstance(plan, Swept):
            yield f"every draft and every coin, with num_drafts {list(plan.num_drafts)}"
        elif isinstance(plan, Sampled):
            yield f"{plan.calls} calls of {plan.batch} requests, num_drafts {list(plan.num_drafts)}"
            if plan.same_seeds:
                yield "every call has the same seeds, at later positions"
        else:
            for request in plan.requests[:4]:
                yield (
                    f"drafts {self.as_ids(request.drafts)}, uniforms {excerpt(request.uniforms)}, "
                    f"seed {request.seed}, position {request.position}"
                    + (", greedy" if request.greedy else "")
                )
            if len(plan.requests) > 4:
                yield f"and {len(plan.requests) - 4} more requests, in the case file"


def probabilities(weights: Sequence[float]) -> tuple[float, ...]:
    total = math.fsum(weights)
    if not total > 0:
        raise ValueError("a row needs a weight above 0")
    return tuple(rounded([weight / total for weight in weights], "float32").tolist())

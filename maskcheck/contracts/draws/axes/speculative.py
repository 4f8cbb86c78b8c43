"""The domain keys of speculative. A verifier takes no batch of logits, so most are its own."""

import dataclasses
from collections.abc import Iterator

from maskcheck.batch.axes import ARRAYS, PART
from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.draws.axes.effort import WIDE_DRAWS
from maskcheck.contracts.draws.axes.from_logits import DRAFT_INPUT, INPUT, PASSING, TEMPERATURE
from maskcheck.contracts.draws.axes.power import Power
from maskcheck.contracts.draws.case.limits import in_batches
from maskcheck.contracts.draws.case.speculative import Listed, Sampled, SpeculativeCase, Swept
from maskcheck.kit import AUTO, Allowance, Form, Scope


class Drafts(Axis):
    key = "drafts"
    values = (("chain", ""), ("tree", "drafts may branch, as `parents` says"))
    widens = True

    def may_branch(self, scope: Scope) -> bool:
        return self.of(scope) == "tree"

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
        return None if case.is_tree and not self.may_branch(scope) else case


class DraftProbs(Axis):
    key = "draft-probs"
    values = (("given", ""), ("none", "draft_probs is None, as for n-gram drafts"), ("any", ""))
    widens = True

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase:
        wanted = {"given": True, "none": False}.get(self.of(scope), case.with_probs)
        return case if wanted == case.with_probs else case.but(with_probs=wanted)


class Greedy(Axis):
    key = "greedy"
    values = (
        ("never", ""),
        ("mixed", "some requests are marked in `greedy`"),
        ("always", "every request is greedy"),
    )
    widens = True

    def is_mixed(self, scope: Scope) -> bool:
        return self.of(scope) == "mixed" or TEMPERATURE.may_be_zero(scope)

    def is_always(self, scope: Scope) -> bool:
        return self.of(scope) == "always"

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
        if not isinstance(case.plan, Listed):
            # A greedy answer has no distribution to measure.
            return None if self.is_always(scope) else case
        requests = case.plan.requests
        if self.is_always(scope):
            greedy = tuple(dataclasses.replace(request, greedy=True) for request in requests)
            return case.but(plan=Listed(greedy))
        return case if self.is_mixed(scope) or not case.has_greedy else None


class DeadRows(Axis):
    key = "dead-rows"
    values = (("any", "rows after an impossible draft may be all 0 or NaN"), ("valid", ""))

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase:
        return case.but(dead_rows="valid") if self.of(scope) == "valid" else case

    def hints(self, scope: Scope) -> Iterator[Form[SpeculativeCase]]:
        yield Form(
            "rows of 0 or NaN after an impossible draft",
            self.key,
            ("valid",),
            present=lambda case: case.dead_rows != "valid",
            telling=_lists_an_impossible_draft,
        )


def _lists_an_impossible_draft(case: SpeculativeCase) -> bool:
    requests = case.plan.requests if isinstance(case.plan, Listed) else ()
    first_row = case.target_model.after(())
    return any(request.drafts and not first_row[request.drafts[0]] for request in requests)


class Padding(Axis):
    key = "padding"
    values = (
        (AUTO, ""),
        ("any", "a request may have fewer than k drafts, and -1 in the other slots"),
        ("none", ""),
    )

    def may_pad(self, scope: Scope) -> bool:
        if self.of(scope) == AUTO:  # A bundled target is not probed.
            return "num_drafts" in scope.keywords
        return self.of(scope) == "any"

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
        return None if case.is_padded and not self.may_pad(scope) else case

    def note(self, value: str) -> str:
        return "it refuses drafts of -1, so every request has k" if value == "none" else ""

    def hints(self, scope: Scope) -> Iterator[Allowance[SpeculativeCase]]:
        if "num_drafts" not in scope.keywords:
            words = "every request has k drafts, so that none is padded with -1"
            yield Allowance(words, self.key, "none", lambda case, fault: case.is_padded)


class Views(Axis):
    key = "layout"
    values = (("any", "any tensor may be a view"), ("contiguous", ""))

    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase:
        return case.but(views=False) if case.views and self.of(scope) != "any" else case

    def hints(self, scope: Scope) -> Iterator[Allowance[SpeculativeCase]]:
        words = "every argument is contiguous"
        yield Allowance(words, self.key, "contiguous", lambda case, fault: case.views)


class SpeculativePower(Power):
    def fit(self, case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
        plan, most = case.plan, self.most_draws(scope)
        if isinstance(plan, Listed) and len(plan.requests) > most:
            return None
        if isinstance(plan, Sampled) and case.requests > most:
            batch, calls = in_batches(most, largest=plan.batch)
            batch = max(batch, len(plan.num_drafts))
            return case.but(plan=dataclasses.replace(plan, batch=batch, calls=calls))
        return case


def _within_keywords(case: SpeculativeCase, scope: Scope) -> SpeculativeCase | None:
    plan, keywords = case.plan, scope.keywords
    if case.k == 0 or (isinstance(plan, Swept) and "uniforms" not in keywords):
        return None
    # Without positions, requests that share a seed would rightly share their coins.
    if isinstance(plan, Sampled) and plan.same_seeds and "positions" not in keywords:
        return case.but(plan=dataclasses.replace(plan, same_seeds=False))
    return case


DRAFTS, GREEDY, PADDING = Drafts(), Greedy(), Padding()

AXES: Axes[SpeculativeCase] = Axes(
    (
        DRAFTS,
        DraftProbs(),
        GREEDY,
        DeadRows(),
        PADDING,
        Views(),
        INPUT,
        DRAFT_INPUT,
        PASSING,
        TEMPERATURE,
        SpeculativePower(),
        WIDE_DRAWS,
        ARRAYS,
        PART,
    ),
    _within_keywords,
)

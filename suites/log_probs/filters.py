"""Log-probs that apply top-k and top-p themselves: two correct ways, and faults."""

import torch

from suites.log_probs.parts import at, masked, scaled


def cut(x, top_k, top_p):
    """The tokens that top-k and then top-p keep."""
    ordered, places = x.detach().sort(-1, descending=True)
    kept = (torch.arange(x.shape[-1]) < (top_k or x.shape[-1])).expand(x.shape)
    if top_p is not None:
        p = masked(ordered, kept).double().softmax(-1)
        kept = kept & (p.cumsum(-1) - p < top_p)
    return torch.zeros_like(x, dtype=torch.bool).scatter(-1, places, kept)


def with_token(kept, tokens):
    return kept.scatter(-1, tokens[..., None], True)


def filters_the_token(logits, tokens, *, temperature, keep_mask, top_k, top_p):
    x = scaled(logits, temperature, keep_mask)
    return at(masked(x, cut(x, top_k, top_p)).log_softmax(-1), tokens)


def keeps_the_token(logits, tokens, *, temperature, keep_mask, top_k, top_p):
    x = scaled(logits, temperature, keep_mask)
    return at(x, tokens) - masked(x, with_token(cut(x, top_k, top_p), tokens)).logsumexp(-1)


def ignores_top_p(logits, tokens, *, top_k, top_p):
    x = logits.float()
    return at(masked(x, cut(x, top_k, None)).log_softmax(-1), tokens)


def top_k_off_by_one(logits, tokens, *, top_k):
    x = logits.float()
    return at(masked(x, cut(x, top_k and top_k + 1, None)).log_softmax(-1), tokens)


def top_p_before_the_temperature(logits, tokens, *, temperature, top_p):
    x = scaled(logits, temperature, None)
    return at(masked(x, cut(logits.float(), None, top_p)).log_softmax(-1), tokens)


def filters_before_the_mask(logits, tokens, *, keep_mask, top_k):
    x = logits.float()
    kept = with_token(cut(x, top_k, None), tokens)
    return at(masked(masked(x, keep_mask), kept).log_softmax(-1), tokens)


def filtered_but_not_renormalised(logits, tokens, *, top_k):
    x = logits.float()
    return at(masked(x.log_softmax(-1), cut(x, top_k, None)), tokens)


def dropped_token_not_in_the_normaliser(logits, tokens, *, top_k):
    x = logits.float()
    return at(x, tokens) - masked(x, cut(x, top_k, None)).logsumexp(-1)


def gradient_of_the_whole_row(logits, tokens, *, top_p):
    x = logits.float()
    whole = at(x.log_softmax(-1), tokens)
    right = at(masked(x, cut(x, None, top_p)).log_softmax(-1), tokens)
    return right.detach() + (whole - whole.detach())


FAULTS = {
    ignores_top_p: "value",
    top_k_off_by_one: "value",
    top_p_before_the_temperature: "value",
    filters_before_the_mask: "value",
    filtered_but_not_renormalised: "value",
    dropped_token_not_in_the_normaliser: "value",
    gradient_of_the_whole_row: "gradient",
}
CONTROLS = {filters_the_token: "filtered", keeps_the_token: "kept"}

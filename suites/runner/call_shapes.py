"""Correct code, in call shapes that are not a contract's."""

from __future__ import annotations

import torch


def _kept(logits, k):
    if k is None or not 0 < k < logits.shape[-1]:
        return logits > -torch.inf
    return (logits >= logits.topk(k).values[..., -1:]) & (logits > -torch.inf)


def _entropy(logits):
    return torch.special.entr(logits.detach().double().softmax(-1)).sum(-1).float()


class Entropy(torch.nn.Module):
    def forward(self, logits):
        return _entropy(logits)


class Scorer:
    def __init__(self, scale=1.0):
        self.scale = scale

    def entropy(self, logits):
        return self.scale * _entropy(logits)


class Pipeline:
    def __init__(self, model):
        self.model = model

    def entropy(self, logits):
        return _entropy(logits)

    def cut(self, request_ids, scores, top_k):
        return _kept(scores, top_k)

    def with_its_model(self, logits):
        return self.model(logits)


class Warper:
    def __init__(self, top_k, filter_value=-torch.inf):
        self.top_k, self.filter_value = top_k, filter_value

    def __call__(self, input_ids, scores):
        return scores.masked_fill(~_kept(scores, self.top_k), self.filter_value)


class Cutter:
    def __init__(self, top_k=None):
        self.top_k = top_k

    def cut(self, logits):
        return _kept(logits, self.top_k)


class TakesMetadata(torch.nn.Module):
    def forward(self, logits, metadata):
        return _kept(logits, metadata.top_ks)


class NeedsAGroup:
    def __init__(self):
        raise RuntimeError("no process group")

    def __call__(self, logits):
        return _entropy(logits)


def make_filter(k=None):
    def apply(logprobs):
        return _kept(logprobs, k)

    return apply


def top_k(x, k, replace_val, cache: torch.Tensor | None, dim):
    assert (cache, dim) == (None, -1)
    return x.masked_fill(~_kept(x, k), replace_val)


def parameter_first(k, logits):
    return _kept(logits, k)


def packed(args):
    logits, _, top_ks = args
    return _kept(logits, top_ks)


def labels_first(labels, student_logits):
    return student_logits.double().log_softmax(-1).gather(-1, labels[..., None]).float()

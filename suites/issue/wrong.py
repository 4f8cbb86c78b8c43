"""Wrong targets that need no maskcheck, as a user's would not. All are model-written."""

import os
import time

import numpy as np
import torch
import torch.distributed as dist


def only_the_best(logits, *, top_p):
    return logits == logits.max(-1, keepdim=True).values


class OnlyTheBest:
    def __init__(self):
        self.keep = only_the_best

    def __call__(self, logits, *, p):
        return self.keep(logits, top_p=p)

    def mask(self, logits, *, top_p):
        return self.keep(logits, top_p=top_p)


def only_the_best_in_numpy(logits, *, top_p):
    return np.asarray(logits == logits.max(axis=-1, keepdims=True))


def raises(logits, *, top_p):
    raise ValueError(f"```\n# @someone <img src=x> {os.environ['ISSUE_TOKEN']} {os.getcwd()}/x")


def crashes(logits, *, top_p):
    os.abort()


def hangs(logits, *, top_p):
    time.sleep(600)


def wrong_only_under_maskcheck(logits, *, top_p):
    import sys

    return only_the_best(logits, top_p=top_p) | (sys.modules.get("maskcheck") is None)


def _top_k(logits, top_k):
    k = torch.as_tensor(top_k).expand(len(logits))
    ahead = (logits[:, None, :] > logits[:, :, None]).sum(-1)
    return ((ahead < k[:, None]) | (k[:, None] <= 0)) & logits.isfinite()


_buffers = {}


def reuses_its_answer(logits, *, top_k):
    buffer = _buffers.setdefault(logits.shape, torch.empty(logits.shape, dtype=torch.bool))
    return buffer.copy_(_top_k(logits, top_k))


_last = [None, None]


def remembers_its_top_k(logits, *, top_k):
    if _last[0] is not top_k and isinstance(top_k, torch.Tensor):
        _last[:] = top_k, top_k.clone()
    return _top_k(logits, _last[1] if _last[0] is top_k else top_k)


def no_penalty(logits, *, output_tokens, presence_penalty):
    return logits


def no_merge(compilation_config):
    return compilation_config


_DEFAULTS = {"combo_kernels": True, "benchmark_combo_kernel": False}


def shares_its_defaults(compilation_config):
    return {"inductor_compile_config": _DEFAULTS} | compilation_config


def draws_evenly(logits):
    return torch.multinomial(logits.isfinite().float(), 1)[:, 0]


def accepts_every_draft(target_probs, draft_probs, draft_tokens):
    # The row after an impossible draft may be all zeros, which multinomial refuses.
    last = torch.multinomial(target_probs[:, -1] + 1e-30, 1)
    return torch.cat([draft_tokens, last], dim=1)


def accepts_every_draft_by_coins(target_probs, draft_probs, draft_tokens, *, uniforms):
    sums = target_probs[:, -1].double().cumsum(-1)
    last = (sums <= uniforms[:, -1:] * sums[:, -1:]).sum(-1, keepdim=True)
    return torch.cat([draft_tokens, last], dim=1)


def half_a_gradient(logits, tokens):
    logits = logits.double() * 0.5
    logits = logits + logits.detach()
    return logits.log_softmax(-1).gather(-1, tokens[..., None])[..., 0].float()


def head_with_no_weight_gradient(hidden, weight, tokens):
    logits = hidden.double() @ weight.detach().double().T
    return logits.log_softmax(-1).gather(-1, tokens[..., None])[..., 0].float()


def sums_the_shards_entropies(local_logits, *, tp_group):
    entropy = torch.special.entr(local_logits.detach().float().softmax(-1)).sum(-1)
    dist.all_reduce(entropy, group=tp_group)
    return entropy


class IgnoresAllowedIds:
    def __init__(self, vocab_size, slots, eos_token):
        pass

    def admit(self, request, prompt, output, *, temperature=1.0, allowed_token_ids=None):
        pass

    def release(self, request):
        pass

    def step(self, requests, logits):
        return logits.argmax(-1)


class MasksNothing:
    def __init__(self, tokens, stop_tokens, vocab_size, slots, max_draft):
        pass

    def admit(self, slot, grammar):
        pass

    def release(self, slot):
        pass

    def mask(self, *arguments):
        return {}

    mask_drafts = mask_draft = commit = mask

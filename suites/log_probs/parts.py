"""Correct steps, from which the planted faults and the controls of all four contracts are built."""

import torch
import torch.distributed as dist


def column(temperature):
    return temperature[..., None] if isinstance(temperature, torch.Tensor) else temperature


def masked(x, keep_mask):
    return x if keep_mask is None else x.masked_fill(~keep_mask, -torch.inf)


def scaled(logits, temperature, keep_mask):
    return masked(logits.float() / column(temperature), keep_mask)


def at(x, tokens):
    return x.gather(-1, tokens[..., None])[..., 0]


def finite(x):
    """-inf becomes 0, for a product with a probability that is 0."""
    return x.masked_fill(x == -torch.inf, 0)


def rows_of(value, rows):
    return value[rows] if isinstance(value, torch.Tensor) else value


def online_softmax(x):
    """The maximum, the sum of exp(x - max) and the sum of those times x - max, block by block."""
    top = x.new_full(x.shape[:-1], torch.finfo(x.dtype).min)
    total = moment = torch.zeros_like(top)
    # Narrow rows get blocks of two, so that they too are rescaled several times.
    for block in x.split(2 if x.shape[-1] <= 16 else max(64, x.shape[-1] // 40), -1):
        new_top = torch.maximum(top, block.detach().amax(-1))
        shifted = block - new_top[..., None]
        decay, weights = (top - new_top).exp(), shifted.exp()
        rise = (top - new_top).masked_fill(decay == 0, 0)
        moment = decay * (moment + rise * total) + (weights * finite(shifted)).sum(-1)
        top, total = new_top, decay * total + weights.sum(-1)
    return top, total, moment


class _Backward(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, change):
        ctx.change = change
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return ctx.change(gradient), None


def on_the_way_back(x, change):
    """`x`, but its gradient goes through `change`."""
    return _Backward.apply(x, change)


def write_past_the_end(logits):
    if logits.numel():
        end = logits.storage_offset() + (len(logits) - 1) * logits.stride(0) + logits.shape[-1]
        logits.data.as_strided((1,), (1,), end).zero_()


def with_noise_by_batch(result):
    """Right within rounding, but not the same bits for a batch of one row."""
    return result * (1 + 2.0**-23) if result.numel() == 1 else result


class Shards:
    """Log-probs and entropy as Megatron-style code has them. A fault overrides one step."""

    def __init__(self, logits, vocab, group, temperature, keep_mask):
        self.logits, self.vocab, self.group = logits, vocab, group
        self.temperature, self.keep_mask = temperature, keep_mask
        self.width = logits.shape[-1]
        self.first = self.rank() * self.width

    def rank(self):
        return dist.get_rank(self.group) if dist.is_initialized() else 0

    def reduce(self, x, op=dist.ReduceOp.SUM):
        x = x.detach().clone(memory_format=torch.contiguous_format)
        if dist.is_initialized():
            dist.all_reduce(x, op, group=self.group)
        return x

    def add(self, x):
        """Every rank goes on with the same sum, so each term gets that sum's gradient."""
        return self.reduce(x) + (x - x.detach())

    def padding(self):
        return torch.arange(self.width, device=self.logits.device) + self.first >= self.vocab

    def scaled(self):
        x = scaled(self.logits, self.temperature, self.keep_mask)
        return x.masked_fill(self.padding(), -torch.inf)

    def shifted(self):
        x = self.scaled()
        return x - self.reduce(x.amax(-1), dist.ReduceOp.MAX)[..., None]

    def owns(self, columns):
        return (columns >= 0) & (columns < self.width)

    def log_probs(self, tokens):
        x, columns = self.shifted(), tokens - self.first
        own = at(x, columns.clamp(0, self.width - 1)).masked_fill(~self.owns(columns), 0)
        return self.add(own) - self.add(x.exp().sum(-1)).log()

    def moment(self, x):
        return self.add((x.exp() * finite(x)).sum(-1))

    def entropy(self):
        x = self.shifted()
        total = self.add(x.exp().sum(-1))
        return total.log() - self.moment(x) / total

    def finish(self, result):
        return result

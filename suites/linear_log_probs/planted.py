"""Faults in fused heads, and four correct heads that are built in different ways."""

import torch
from torch.nn.functional import linear, pad

from suites.linear_log_probs.parts import Fused, Tiled, chunks, column
from suites.planted import Planted


def _both(x, tokens):
    log_p = x.log_softmax(-1)
    return log_p.gather(-1, tokens[..., None])[..., 0], -(log_p.exp() * log_p).sum(-1)


def unfused(hidden, weight, tokens, *, temperature=1.0, bias=None):
    """As a model does it: the logits are stored in the inputs' dtype, and then cast up."""
    return _both(linear(hidden, weight, bias).float() / column(temperature), tokens)


def rows_through_autograd(hidden, weight, tokens, *, temperature, bias):
    """Autograd adds up the chunks' gradients of the weight in its own dtype."""
    temperature = torch.as_tensor(temperature).expand(tokens.shape)[:, None]
    log_probs, entropy = [], []
    for rows in chunks(len(hidden), 100):
        logits = hidden[rows] @ weight.T
        x = (logits if bias is None else logits + bias).float() * temperature[rows].reciprocal()
        normaliser = x.logsumexp(-1)
        log_probs.append(x.gather(-1, tokens[rows, None])[:, 0] - normaliser)
        entropy.append(normaliser - (x.softmax(-1) * x).sum(-1))
    return torch.cat(log_probs), torch.cat(entropy)


def log_probs_alone(hidden, weight, tokens, *, temperature):
    """It scales the hidden states, and takes the chosen logit from a product of its own."""
    scaled = hidden.float() / column(temperature)
    parts = [(scaled @ part.float().T).logsumexp(-1) for part in weight.split(4096)]
    return (scaled * weight[tokens].float()).sum(-1) - torch.stack(parts).logsumexp(0)


def squeezes_one_row(hidden, weight, tokens):
    return unfused(hidden, weight, tokens)[0].squeeze()


def scales_the_hidden_states_in_place(hidden, weight, tokens, *, temperature):
    hidden.data.div_(column(temperature))
    return unfused(hidden, weight, tokens)


def writes_past_the_weight(hidden, weight, tokens):
    weight.data.as_strided((1,), (1,), weight.storage_offset() + weight.numel()).zero_()
    return unfused(hidden, weight, tokens)


def needs_whole_chunks(hidden, weight, tokens):
    if len(hidden) > 512:
        hidden.view(-1, 512, hidden.shape[-1])
    return unfused(hidden, weight, tokens)


def detached_entropy(hidden, weight, tokens):
    log_probs, entropy = unfused(hidden, weight, tokens)
    return log_probs, entropy.detach()


def detached_weight(hidden, weight, tokens):
    return unfused(hidden, weight.detach(), tokens)


def no_gradient_past_one_chunk(hidden, weight, tokens):
    with torch.set_grad_enabled(torch.is_grad_enabled() and len(hidden) <= 2048):
        return unfused(hidden, weight, tokens)


def divides_in_half_precision(hidden, weight, tokens, *, temperature):
    logits = linear(hidden, weight)
    return _both((logits / column(temperature)).to(logits.dtype).float(), tokens)


def casts_its_inputs_down(hidden, weight, tokens):
    return unfused(hidden.bfloat16().float(), weight.bfloat16().float(), tokens)


def returns_the_loss(hidden, weight, tokens):
    return -unfused(hidden, weight, tokens)[0]


def noise_by_batch(hidden, weight, tokens):
    log_probs = unfused(hidden, weight, tokens)[0]
    return log_probs * (1 + 2**-23 * (len(hidden) > 1))


def caches_its_float32_weight(hidden, weight, tokens):
    """The copy outlives the optimiser's step."""
    if not hasattr(weight, "in_float32"):
        weight.in_float32 = weight.to(torch.float32, copy=True)
    return unfused(hidden.float(), weight.in_float32, tokens)


def tokens_taken_as_contiguous(hidden, weight, tokens):
    return unfused(hidden, weight, tokens.as_strided(tokens.shape, (1,)))


class MaximumStartsAtZero(Tiled):
    def lowest(self):
        return 0.0


class SumNotRescaled(Tiled):
    def rescale(self, old_top, new_top):
        return 1.0


class MeanNotRescaled(Tiled):
    def rescale_mean(self, old_top, new_top):
        return 1.0


class BiasAfterTheTemperature(Tiled):
    def scaled(self, rows, part):
        bias = 0 if self.bias is None else self.bias[part].float()
        return self.product(rows, part) / self.temperature[rows] + bias


class FirstChunksTemperatures(Tiled):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.temperature = self.temperature[torch.arange(len(self.hidden)) % self.ROWS]


class LastTileFilledWithZeros(Tiled):
    """Tokens past the end are loaded as zeros, and their logit of 0 counts."""

    def sums(self):
        top, total, weighted, chosen = super().sums()
        spare = -len(self.weight) % 256 if len(self.weight) > self.TOKENS else 0
        return top, total + spare * (-top).exp() if spare else total, weighted, chosen


class ChunksFirstTokenMissed(Tiled):
    def is_chosen(self, rows, part):
        is_past_the_start = (self.tokens[rows, None] > part.start) | (part.start == 0)
        return super().is_chosen(rows, part) & is_past_the_start


class TokensIn16Bits(Tiled):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.tokens = self.tokens & 0xFFFF


class LastColumnsDropped(Tiled):
    def product(self, rows, part):
        width = self.hidden.shape[1] // 128 * 128 or None
        return self.hidden[rows, :width].float() @ self.weight[part, :width].float().T


class WeightTakenAsContiguous(Tiled):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.weight = self.weight.as_strided(self.weight.shape, (self.weight.shape[1], 1))


class HiddenGradientOfTheLastChunk(Tiled):
    def add_to_hidden(self, gradient, part):
        gradient.copy_(part)


class WeightGradientOfTheLastChunk(Tiled):
    def add_to_weight(self, gradient, part):
        gradient.copy_(part)


class BiasGradientOfTheLastChunk(Tiled):
    def add_to_bias(self, gradient, part):
        gradient.copy_(part)


class EntropyOverwritesTheLogProbsTerm(Tiled):
    """A `copy_` for an `add_`. Each result alone has the right gradient."""

    def terms(self, rows, part, of_log_probs, of_entropy):
        first, second = super().terms(rows, part, of_log_probs, of_entropy)
        return (second,) if of_entropy.any() else (first,)


class EntropysTermLeftOut(Tiled):
    def terms(self, *arguments):
        return super().terms(*arguments)[:1]


class BackwardWithoutTheTemperature(Tiled):
    def by_logit(self, *arguments):
        return sum(self.terms(*arguments))


class BackwardWithoutTheBias(Tiled):
    def scaled_again(self, rows, part):
        return self.product(rows, part) / self.temperature[rows]


class FirstChunksUpstream(Tiled):
    def upstream(self, given):
        return super().upstream(given)[torch.arange(len(self.hidden)) % self.ROWS]


class UpstreamTakenAsContiguous(Tiled):
    """Past the one number of a sum's gradient, it finds zeros."""

    def upstream(self, given):
        if given is not None and given.stride(-1) == 0:
            given = pad(given[:1], (0, len(given) - 1))
        return super().upstream(given)


class NeedsBothUpstreams(Tiled):
    def upstream(self, given):
        return super().upstream(given.float())


class NoBackwardForAFrozenWeight(Tiled):
    def backward(self, of_log_probs, of_entropy, needed):
        gradients = super().backward(of_log_probs, of_entropy, needed)
        return [gradient * needed[1] for gradient in gradients]


class NormaliserSharedBetweenCalls(Tiled):
    def forward(self):
        results = super().forward()
        type(self).latest = self.normaliser
        return results

    def backward(self, *arguments):
        self.normaliser = self.latest
        return super().backward(*arguments)


class IgnoredRowsKeepTheirGradient(Tiled):
    def upstream(self, given):
        return super().upstream(given) if given is None else given.reshape(-1, 1)


def _tiled(steps):
    def target(hidden, weight, tokens, *, temperature, bias):
        return Fused.apply(hidden, weight, bias, steps(hidden, weight, tokens, temperature, bias))

    # A worker finds a target by its name in this module.
    target.__name__ = target.__qualname__ = f"head_{steps.__name__}"
    globals()[target.__name__] = target
    return target


def _fault(target, fails, **options):
    target = _tiled(target) if isinstance(target, type) else target
    return Planted("linear-log-probs", target, fails, options=options, aimed=True, slow=True)


_WIDEST = {"domain": {"shape": "any", "rows": "any", "ignored-labels": "any"}}

PLANTED = [
    _fault(BiasAfterTheTemperature, "value"),
    _fault(needs_whole_chunks, "runs"),
    _fault(squeezes_one_row, "output"),
    _fault(writes_past_the_weight, "memory"),
    _fault(scales_the_hidden_states_in_place, "input-unchanged"),
    _fault(MaximumStartsAtZero, "finite"),
    _fault(divides_in_half_precision, "value"),
    _fault(casts_its_inputs_down, "value"),
    _fault(returns_the_loss, "value"),
    _fault(caches_its_float32_weight, "value"),
    _fault(tokens_taken_as_contiguous, "value"),
    _fault(SumNotRescaled, "value"),
    _fault(FirstChunksTemperatures, "value"),
    _fault(LastTileFilledWithZeros, "value"),
    _fault(ChunksFirstTokenMissed, "value"),
    _fault(TokensIn16Bits, "value"),
    _fault(LastColumnsDropped, "value"),
    _fault(WeightTakenAsContiguous, "value"),
    _fault(MeanNotRescaled, "entropy"),
    _fault(detached_entropy, "backward"),
    _fault(no_gradient_past_one_chunk, "backward"),
    _fault(NeedsBothUpstreams, "backward"),
    _fault(HiddenGradientOfTheLastChunk, "hidden-gradient"),
    _fault(EntropyOverwritesTheLogProbsTerm, "hidden-gradient"),
    _fault(EntropysTermLeftOut, "hidden-gradient"),
    _fault(BackwardWithoutTheTemperature, "hidden-gradient"),
    _fault(BackwardWithoutTheBias, "hidden-gradient"),
    _fault(FirstChunksUpstream, "hidden-gradient"),
    _fault(UpstreamTakenAsContiguous, "hidden-gradient"),
    _fault(NoBackwardForAFrozenWeight, "hidden-gradient"),
    _fault(NormaliserSharedBetweenCalls, "hidden-gradient"),
    _fault(IgnoredRowsKeepTheirGradient, "hidden-gradient", **_WIDEST),
    _fault(WeightGradientOfTheLastChunk, "weight-gradient"),
    _fault(detached_weight, "weight-gradient"),
    _fault(BiasGradientOfTheLastChunk, "bias-gradient"),
    _fault(noise_by_batch, "invariant", properties=["invariant"]),
    Planted("linear-log-probs", unfused),
    Planted("linear-log-probs", _tiled(Tiled), options=_WIDEST),
    Planted("linear-log-probs", rows_through_autograd),
    Planted("linear-log-probs", log_probs_alone),
]

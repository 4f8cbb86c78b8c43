"""Faults in log-probs, and three correct ways to compute them."""

import torch

from suites.batch import faults
from suites.log_probs import filters
from suites.log_probs.parts import (
    at,
    column,
    masked,
    on_the_way_back,
    online_softmax,
    rows_of,
    scaled,
    with_noise_by_batch,
    write_past_the_end,
)
from suites.planted import Planted


def log_softmax(logits, tokens, *, temperature=1.0, keep_mask=None):
    return at(scaled(logits, temperature, keep_mask).log_softmax(-1), tokens)


def logsumexp(logits, tokens, *, temperature, keep_mask):
    x = scaled(logits, temperature, keep_mask)
    return at(x, tokens) - x.logsumexp(-1)


def online(logits, tokens, *, temperature, keep_mask):
    x = scaled(logits, temperature, keep_mask)
    top, total, _ = online_softmax(x)
    return at(x, tokens) - top - total.log()


def result_in_the_logits_dtype(logits, tokens, *, temperature):
    return log_softmax(logits, tokens, temperature=temperature).to(logits.dtype)


def cast_up_twice(logits, tokens):
    """Autograd then adds the two parts of the gradient in the logits' dtype."""
    return at(logits, tokens).float() - logits.float().logsumexp(-1)


def all_in_the_logits_dtype(logits, tokens, *, temperature):
    x = (logits / column(temperature)).to(logits.dtype)
    return at(x, tokens) - x.float().logsumexp(-1).to(x.dtype)


def through_numpy(logits, tokens):
    """Inference code, which cannot take logits that require a gradient."""
    return log_softmax(torch.from_numpy(logits.float().numpy()), tokens)


def divides_in_half_precision(logits, tokens, *, temperature):
    return log_softmax((logits / column(temperature)).to(logits.dtype), tokens)


def temperature_rounded_to_the_logits_dtype(logits, tokens, *, temperature):
    coarse = torch.as_tensor(temperature).to(logits.dtype).float()
    return log_softmax(logits, tokens, temperature=coarse)


def result_in_bfloat16(logits, tokens):
    return log_softmax(logits, tokens).bfloat16()


def normaliser_in_half_precision(logits, tokens):
    return at(logits, tokens).float() - logits.logsumexp(-1).float()


def temperature_only_on_the_token(logits, tokens, *, temperature):
    return at(scaled(logits, temperature, None), tokens) - logits.float().logsumexp(-1)


def first_rows_temperature(logits, tokens, *, temperature):
    return log_softmax(logits, tokens, temperature=torch.as_tensor(temperature).flatten()[0])


def temperature_clamped(logits, tokens, *, temperature):
    return log_softmax(logits, tokens, temperature=torch.as_tensor(temperature).clamp(min=0.01))


def masks_after_the_softmax(logits, tokens, *, keep_mask):
    return at(masked(logits.float().log_softmax(-1), keep_mask), tokens)


def masks_by_subtracting_100(logits, tokens, *, temperature, keep_mask):
    x = logits.float() if keep_mask is None else logits.float() - 100.0 * ~keep_mask
    return log_softmax(x, tokens, temperature=temperature)


def maximum_before_the_mask(logits, tokens, *, keep_mask):
    x = logits.float() - logits.detach().float().amax(-1, keepdim=True)
    return at(x, tokens) - masked(x, keep_mask).exp().sum(-1).log()


def no_maximum_taken_off(logits, tokens):
    return at(logits.float(), tokens) - logits.float().exp().sum(-1).log()


def log_of_softmax(logits, tokens):
    return at(logits.float().softmax(-1), tokens).log()


def epsilon_in_the_log(logits, tokens):
    return (at(logits.float().softmax(-1), tokens) + 1e-8).log()


def clamped_at_minus_1000(logits, tokens, *, temperature):
    return log_softmax(logits, tokens, temperature=temperature).clamp(min=-1000)


def online_from_minus_infinity(logits, tokens):
    """A first block that is all -inf gives exp(-inf + inf)."""
    top, total = torch.tensor(-torch.inf), 0.0
    for block in logits.float().split(1024, -1):
        new_top = torch.maximum(top, block.detach().amax(-1))
        total = total * (top - new_top).exp() + (block - new_top[:, None]).exp().sum(-1)
        top = new_top
    return at(logits.float(), tokens) - top - total.log()


def last_partial_block_left_out(logits, tokens):
    x, width = logits.float(), logits.shape[-1]
    whole_blocks = x[:, : width // 4096 * 4096 or width]
    return at(x, tokens) - whole_blocks.logsumexp(-1)


def token_in_16_bits(logits, tokens):
    return log_softmax(logits, tokens & 0xFFFF)


def width_taken_for_the_row_stride(logits, tokens):
    packed = logits.detach().as_strided(logits.shape, (logits.shape[1], 1))
    return log_softmax(packed, tokens)


def row_offset_in_32_bits(logits, tokens):
    offsets = (torch.arange(len(logits)) * logits.stride(0)).int()
    starts = [logits.storage_offset() + offset for offset in offsets.tolist()]
    rows = [logits.detach().as_strided(logits.shape[1:], (1,), start) for start in starts]
    return log_softmax(torch.stack(rows), tokens)


def _in_chunks(size, logits, one_chunk):
    return torch.cat([one_chunk(slice(i, i + size)) for i in range(0, len(logits), size)])


def tokens_of_the_first_chunk(logits, tokens):
    def one_chunk(rows):
        return log_softmax(logits[rows], tokens[: len(logits[rows])])

    return _in_chunks(1024, logits, one_chunk)


def temperatures_of_the_first_chunk(logits, tokens, *, temperature):
    def one_chunk(rows):
        first = rows_of(temperature, slice(len(logits[rows])))
        return log_softmax(logits[rows], tokens[rows], temperature=first)

    return _in_chunks(4096, logits, one_chunk)


def upstream_of_the_first_chunk(logits, tokens):
    def first_chunk_again(upstream):
        return upstream[torch.arange(len(upstream)) % 2048]

    return on_the_way_back(log_softmax(logits, tokens), first_chunk_again)


def upstream_taken_as_even(logits, tokens):
    return on_the_way_back(log_softmax(logits, tokens), lambda g: g[:1].expand_as(g))


def without_a_mask(logits, tokens, *, temperature):
    return log_softmax(logits, tokens, temperature=temperature)


class _Kernel(torch.autograd.Function):
    """As a fused kernel has it. `keep` stores the normaliser, and `read` reads the upstream."""

    @staticmethod
    def forward(ctx, logits, tokens, keep, read):
        ctx.save_for_backward(logits, tokens)
        ctx.normaliser, ctx.read = keep(logits.double().logsumexp(-1, keepdim=True)), read
        return (at(logits.double(), tokens) - ctx.normaliser[:, 0]).float()

    @staticmethod
    def backward(ctx, upstream):
        logits, tokens = ctx.saved_tensors
        gradient = -(logits.double() - ctx.normaliser).exp()
        gradient[torch.arange(len(tokens)), tokens] += 1
        return (gradient * ctx.read(upstream)[:, None]).to(logits.dtype), None, None, None


def kernel(logits, tokens):
    return _Kernel.apply(logits, tokens, torch.clone, torch.Tensor.contiguous)


_WORKSPACE = torch.empty(2**16, 1, dtype=torch.float64)


def second_forward_overwrites_the_first(logits, tokens):
    """DPO makes two forward passes before the backward pass."""
    return _Kernel.apply(logits, tokens, _WORKSPACE[: len(logits)].copy_, torch.Tensor.contiguous)


def upstream_of_a_sum_taken_for_contiguous(logits, tokens):
    def read(upstream):
        return upstream if upstream.stride(0) else faults.as_if_contiguous(upstream)

    return _Kernel.apply(logits, tokens, torch.clone, read)


def upstream_taken_for_contiguous(logits, tokens):
    return _Kernel.apply(logits, tokens, torch.clone, faults.as_if_contiguous)


def upstream_negated_in_place(logits, tokens):
    def read(upstream):
        return -upstream.contiguous().neg_()

    return _Kernel.apply(logits, tokens, torch.clone, read)


def gradient_without_the_temperature(logits, tokens, *, temperature):
    x = on_the_way_back(logits.float(), lambda gradient: gradient * column(temperature))
    return log_softmax(x, tokens, temperature=temperature)


def normaliser_detached(logits, tokens):
    return at(logits.float(), tokens) - logits.detach().float().logsumexp(-1)


def half_precision_detached(logits, tokens):
    return log_softmax(logits if logits.dtype == torch.float32 else logits.detach(), tokens)


def gradient_through_bfloat16(logits, tokens):
    return log_softmax(on_the_way_back(logits, lambda g: g.bfloat16().to(g.dtype)), tokens)


def masked_tokens_get_a_gradient(logits, tokens, *, keep_mask):
    leak = logits.float().softmax(-1).detach() * logits.float().nan_to_num(neginf=0)
    leak = leak.sum(-1) * 0 if keep_mask is None else (leak * ~keep_mask).sum(-1)
    return log_softmax(logits, tokens, keep_mask=keep_mask) + (leak - leak.detach())


def scales_the_callers_logits(logits, tokens, *, temperature):
    if logits.dtype != torch.float32:
        logits = logits.float()
    return log_softmax(logits.div_(column(temperature)), tokens)


def gradient_written_over_the_logits(logits, tokens):
    def overwrite(gradient):
        logits.data.copy_(gradient)
        return gradient

    return log_softmax(on_the_way_back(logits, overwrite), tokens)


def ignored_label_taken_as_token_0(logits, tokens):
    return log_softmax(logits, tokens.clamp(min=0))


def masked_token_gets_its_own_logit(logits, tokens, *, keep_mask):
    return at(logits.float(), tokens) - masked(logits.float(), keep_mask).logsumexp(-1)


def repeats_each_result(logits, tokens):
    return log_softmax(logits, tokens)[:, None].expand(-1, 2)


def writes_past_the_logits(logits, tokens):
    write_past_the_end(logits)
    return log_softmax(logits, tokens)


def squeezes_a_single_row(logits, tokens):
    return logits.squeeze(0).float().log_softmax(1).gather(1, tokens[:, None])[:, 0]


def bits_depend_on_the_batch(logits, tokens):
    return with_noise_by_batch(log_softmax(logits.double(), tokens))


def _fault(target, fails, aimed=False, **options):
    return Planted("log-probs", target, fails, options=options, aimed=aimed)


PLANTED = [
    _fault(divides_in_half_precision, "value"),
    _fault(temperature_rounded_to_the_logits_dtype, "value"),
    _fault(result_in_bfloat16, "value", aimed=True),
    _fault(normaliser_in_half_precision, "value"),
    _fault(temperature_only_on_the_token, "value"),
    _fault(first_rows_temperature, "value"),
    _fault(temperature_clamped, "value"),
    _fault(masks_after_the_softmax, "value"),
    _fault(masks_by_subtracting_100, "value"),
    _fault(maximum_before_the_mask, "finite"),
    _fault(no_maximum_taken_off, "finite"),
    _fault(log_of_softmax, "finite"),
    _fault(epsilon_in_the_log, "value"),
    _fault(clamped_at_minus_1000, "value"),
    _fault(online_from_minus_infinity, "finite", aimed=True),
    _fault(last_partial_block_left_out, "value", aimed=True),
    _fault(token_in_16_bits, "value", aimed=True),
    _fault(width_taken_for_the_row_stride, "value"),
    _fault(row_offset_in_32_bits, "value", aimed=True),
    _fault(tokens_of_the_first_chunk, "value", aimed=True),
    _fault(temperatures_of_the_first_chunk, "value", aimed=True),
    _fault(upstream_of_the_first_chunk, "gradient", aimed=True),
    _fault(second_forward_overwrites_the_first, "gradient", aimed=True),
    _fault(upstream_of_a_sum_taken_for_contiguous, "gradient", aimed=True),
    _fault(upstream_taken_for_contiguous, "gradient", aimed=True),
    _fault(upstream_negated_in_place, "input-unchanged", aimed=True),
    _fault(upstream_taken_as_even, "gradient"),
    _fault(gradient_without_the_temperature, "gradient"),
    _fault(normaliser_detached, "gradient"),
    _fault(half_precision_detached, "gradient", aimed=True),
    _fault(gradient_through_bfloat16, "gradient"),
    _fault(masked_tokens_get_a_gradient, "gradient"),
    _fault(scales_the_callers_logits, "input-unchanged"),
    _fault(gradient_written_over_the_logits, "input-unchanged"),
    _fault(ignored_label_taken_as_token_0, "value", domain={"ignored-labels": "any"}),
    _fault(masked_token_gets_its_own_logit, "value", domain={"tokens": "any"}),
    _fault(repeats_each_result, "output"),
    _fault(writes_past_the_logits, "memory"),
    _fault(squeezes_a_single_row, "runs"),
    _fault(bits_depend_on_the_batch, "invariant", properties=["invariant"]),
    *(
        Planted("log-probs", control)
        for control in (log_softmax, logsumexp, online, result_in_the_logits_dtype, cast_up_twice)
    ),
    Planted("log-probs", kernel),
    Planted("log-probs", all_in_the_logits_dtype, options={"domain": {"precision": "input"}}),
    *(
        Planted("log-probs", target, fails, aimed=True, slow=True)
        for target, fails in filters.FAULTS.items()
    ),
    *(
        Planted("log-probs", target, conventions={"sampled-token": value})
        for target, value in filters.CONTROLS.items()
    ),
    *faults.planted_in(globals(), "log-probs", without_a_mask, "value"),
]

"""On a GPU: a whole step, the penalties and verifying drafts, beside vLLM's and FlashInfer's."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from benchmarks.speed import logits as inputs
from benchmarks.speed.timing import FLOOR, Contestant, Race, available, captured, dtype_name, race
from maskcheck import fast

_FILTERS = {"temperature": 0.8, "top_k": 50, "top_p": 0.9}
_PENALTIES = {"repetition_penalty": 1.1, "frequency_penalty": 0.2, "presence_penalty": 0.3}
REQUESTS: dict[str, dict[str, Any]] = {
    "top-k and top-p": _FILTERS,
    "top-k, top-p and penalties": _FILTERS | _PENALTIES,
    "top-p": {"top_p": 0.9},
    "temperature": {"temperature": 0.8},
    "greedy": {"temperature": 0.0},
}
_HISTORY, _DRAFTS = 512, 4
_VOCAB = 151_936

Field = dict[str, Contestant]
Judge = Callable[[torch.Tensor], bool]


def _ours(name: str, run: Callable[[torch.Tensor], torch.Tensor], x: torch.Tensor) -> Field:
    """A failure here fails the run, where a peer that does not load is only listed."""
    return {name: Contestant(run), f"{name}, in a graph": Contestant(captured(run, x))}


def _tried(run: Callable[[torch.Tensor], Any], x: torch.Tensor) -> Contestant:
    run(x)  # A peer may import, and then fail to compile.
    return Contestant(run)


def _our_step(x: torch.Tensor, history: list[int], request: dict[str, Any]) -> Field:
    rows, vocab = x.shape
    sampler = fast.Sampler(vocab, rows, 0, device=x.device, backend="triton")
    slots = [sampler.admit(row, history[:1], history, **request) for row in range(rows)]
    step = functools.partial(sampler.step_slots, torch.tensor(slots, device=x.device))
    return _ours("fast-triton", step, x)


def _vllm_step(x: torch.Tensor, history: list[int], request: dict[str, Any]) -> Contestant:
    """Its sampler and its update of the histories. The batch is described once, untimed."""
    from maskcheck.engines.vllm.sampler import Runner

    rows, vocab = x.shape
    runner = Runner(vocab, rows, 0, device=str(x.device))
    for row in range(rows):
        runner.admit(row, history[:1], history, **request)
    batch = runner.batch_of(list(range(rows)), x.device)
    return _tried(lambda x: runner.sample(batch, x).sampled_token_ids, x)


def _flashinfer_draw(x: torch.Tensor, request: dict[str, Any]) -> Contestant:
    from flashinfer import sampling

    def run(x: torch.Tensor) -> Any:
        scaled = x.float() / request["temperature"] if "temperature" in request else x.float()
        if "top_k" in request:
            filters = request["top_k"], request["top_p"]
            return sampling.top_k_top_p_sampling_from_logits(scaled, *filters)
        if "top_p" in request:
            return sampling.top_p_sampling_from_probs(scaled.softmax(1), request["top_p"])
        return sampling.sampling_from_logits(scaled)

    return _tried(run, x)


def _step_judge(x: torch.Tensor, history: list[int], request: dict[str, Any]) -> Judge:
    """Whether each row's token is one that filters a little wider than the request's keep.

    The room is for ties, and for the tokens that warming up has added to the histories.
    """
    x = x.to("cpu", torch.float32, copy=True)
    penalties = {name: request[name] for name in _PENALTIES if name in request}
    fast.apply_penalties_inplace(x, output_tokens=[history] * len(x), **penalties)
    if temperature := request.get("temperature", 1.0):
        top_p = 1.0 if penalties else min(request.get("top_p", 1.0) + 0.01, 1.0)
        top_k = 2 * request.get("top_k", 0)
        kept = fast.sampling_keep_mask(x, temperature=temperature, top_k=top_k, top_p=top_p)
    else:
        kept = fast.sampling_keep_mask(x, top_k=1)
    lowest = x.masked_fill(~kept, torch.inf).amin(1, keepdim=True)
    return lambda tokens: bool((x.gather(1, tokens.cpu().long().view(-1, 1)) >= lowest).all())


def step_field(
    x: torch.Tensor, request: dict[str, Any], not_run: dict[str, str]
) -> tuple[Field, Judge]:
    history = _random_history(x.shape[1])
    field = _our_step(x, history, request)
    peers = {"vllm": lambda: _vllm_step(x, history, request)}
    if request.keys().isdisjoint(_PENALTIES):
        draw = functools.partial(fast.sample_tokens, **request, backend="triton")
        field |= _ours("fast-triton, sample_tokens", draw, x)
        if request.get("temperature") != 0:  # FlashInfer has no penalties, and no greedy draw.
            peers["flashinfer"] = lambda: _flashinfer_draw(x, request)
    return field | available(peers, not_run), _step_judge(x, history, request)


def _random_history(vocab: int) -> list[int]:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(vocab, (_HISTORY,), generator=generator).tolist()


def _vllm_penalties(x: torch.Tensor, history: torch.Tensor) -> Contestant:
    from vllm.model_executor.layers.utils import apply_penalties

    order = ("presence_penalty", "frequency_penalty", "repetition_penalty")
    penalties = [x.new_full((len(x),), _PENALTIES[name]) for name in order]

    def run(x: torch.Tensor) -> Any:
        return apply_penalties(x, history[:, :1], history, *penalties)

    run(x.clone())
    return Contestant(run, in_place=True)


def penalties_field(x: torch.Tensor, not_run: dict[str, str]) -> tuple[Field, Judge]:
    """Both count a history that lies on the device, in every call."""
    history = torch.tensor([_random_history(x.shape[1])] * len(x), device=x.device)
    given = {"prompt_tokens": history[:, :1], "output_tokens": history, **_PENALTIES}
    ours = functools.partial(fast.apply_penalties_inplace, **given, backend="triton")
    expected = x.clone()
    fast.apply_penalties_inplace(expected, **given, backend="torch")
    peers = available({"vllm": lambda: _vllm_penalties(x, history)}, not_run)
    field = {"fast-triton": Contestant(ours, in_place=True), **peers}
    return field, lambda answer: torch.allclose(answer, expected, atol=1e-4)


def _flashinfer_chain(p: torch.Tensor, q: torch.Tensor, drafts: torch.Tensor) -> Contestant:
    from flashinfer.sampling import chain_speculative_sampling

    return _tried(lambda p: chain_speculative_sampling(q, drafts, p)[0], p)


def verification_field(
    p: torch.Tensor, q: torch.Tensor, not_run: dict[str, str]
) -> tuple[Field, Judge]:
    """vLLM's verifier takes logits, and so does other work. It is not in this race."""
    drafts = q.flatten(0, 1).multinomial(1).view(q.shape[:2]).int()
    field = _ours("fast-triton", lambda p: fast.verify_drafts(p, q, drafts, backend="triton"), p)
    peers = available({"flashinfer": lambda: _flashinfer_chain(p, q, drafts)}, not_run)

    def right(emitted: torch.Tensor) -> bool:
        """Every request emits a token, and all but its last are its drafts."""
        is_followed = emitted[:, 1:] >= 0
        return bool((emitted[:, 0] >= 0).all() and (emitted[:, :-1] == drafts)[is_followed].all())

    return field | peers, right


def _race(work: str, x: torch.Tensor, field: Field, right: Judge) -> Race:
    field = field | {FLOOR: Contestant(lambda x: x.amax(-1))}
    result = race(field, x, right, seconds=0, rounds=31)
    return Race(work, "gaussian", dtype_name(x), len(x), x.shape[-1], *result)


def races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    if device == "cpu":
        return
    for rows, dtype in itertools.product(inputs.ROWS, inputs.DTYPES):
        x = inputs.synthetic("gaussian", rows, _VOCAB).to(device, dtype)
        for name, request in REQUESTS.items():
            yield _race(f"GPU step, {name}", x, *step_field(x, request, not_run))
    for rows in inputs.ROWS:
        x = inputs.synthetic("gaussian", rows, _VOCAB).to(device)
        yield _race("GPU penalties", x, *penalties_field(x, not_run))
    for rows in inputs.ROWS:
        x = inputs.synthetic("gaussian", rows * (_DRAFTS + 1), _VOCAB).to(device)
        x = x.view(rows, _DRAFTS + 1, _VOCAB)
        # A draft model that is a little flatter than the target.
        p, q = x.softmax(2), (0.9 * x[:, :_DRAFTS]).softmax(2)
        yield _race(f"verify {_DRAFTS} drafts", p, *verification_field(p, q, not_run))

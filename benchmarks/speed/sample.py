"""Drawing a token, against transformers' warpers followed by torch.multinomial."""

import functools
from collections.abc import Iterator

import torch

from benchmarks.speed import logits as inputs
from benchmarks.speed.timing import FLOOR, Contestant, Race, available, dtype_name, race
from maskcheck.fast import sample_tokens
from maskcheck.oracle import sample as oracle
from maskcheck.oracle.keep_mask import PRECISIONS, Conventions, Params, Ranking

DRAW = "draw with top-k and top-p"
_PARAMS = Params(temperature=0.7, top_k=50, top_p=0.9)
_SHAPES = ((1, 151_936), (32, 32_000), (32, 151_936))


def _transformers() -> Contestant:
    from transformers.generation import logits_process as warpers

    chain = warpers.LogitsProcessorList(
        [
            warpers.TemperatureLogitsWarper(_PARAMS.temperature),
            warpers.TopKLogitsWarper(_PARAMS.top_k),
            warpers.TopPLogitsWarper(_PARAMS.top_p),
        ]
    )
    return Contestant(lambda x: chain(None, x.float()).softmax(-1).multinomial(1))


def _last_token_is_among(allowed: torch.Tensor, tokens: torch.Tensor) -> bool:
    return bool(allowed[tokens.flatten()[-1].item()])


def races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    ours = functools.partial(sample_tokens, **vars(_PARAMS))
    for rows, vocab in _SHAPES:
        logits = inputs.synthetic("gaussian", rows, vocab)
        last = Ranking(logits[-1].tolist(), _PARAMS.temperature, PRECISIONS["float32"])
        allowed = (
            logits[-1] >= last.logits[oracle.support(last, _PARAMS, Conventions()).possible - 1]
        )
        seeds = torch.arange(rows, device=device)
        field = {
            "fast": Contestant(ours),
            "fast, seeded": Contestant(functools.partial(ours, seeds=seeds, positions=seeds)),
            **available({"transformers": _transformers}, not_run),
            FLOOR: Contestant(lambda x: x.amax(1)),
        }
        x = logits.to(device)
        right = functools.partial(_last_token_is_among, allowed)
        yield Race(
            DRAW,
            "gaussian",
            dtype_name(x),
            rows,
            vocab,
            *race(field, x, right, seconds=1, rounds=5),
        )

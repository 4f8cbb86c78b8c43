"""Samples from real models in bfloat16, and records each sampled token's log-prob in many ways.

The rollout side is cached decoding, and the trainer side is one full forward pass. A "view" is one
way to turn a side's logits into log-probs: the right one, or one with a planted fault. Every view
is taken from the same two passes, so a planted fault costs no more generation.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.pytorch_utils import Conv1D

PROMPTS = (
    "A train covers 180 km in 2 hours. Work out its speed, step by step.",
    "Write a Python function that counts the vowels in a string.",
    "Tell a story about a lighthouse keeper who finds a map.",
    "Explain why the sky is blue.",
    "List the steps of baking bread at home.",
    "The city council met on Tuesday to discuss the budget. Write the news report.",
    "What is 17 times 23? Show your reasoning.",
    "Compare cats and dogs as pets.",
    "Describe how a hash table works, and when it is slow.",
    "Write a letter that asks a landlord to mend the heating.",
    "Summarise the causes of the French Revolution.",
    "Give advice to someone who is training for a first marathon.",
)


@dataclass(frozen=True)
class Sampling:
    temperature: float
    cut: str = "full"
    """A key of CUTS."""
    rows: int = 24
    length: int = 96
    other_models: bool = False
    """Also score the tokens with other weights and other prompts, at a forward pass each."""

    @property
    def name(self) -> str:
        return f"T{self.temperature:g}-{self.cut}-{self.rows}x{self.length}"


SAMPLINGS = (
    Sampling(0.7, other_models=True),
    Sampling(1.0),
    Sampling(0.7, "top-p-0.9"),
    Sampling(1.0, "top-k-20"),
    Sampling(1.2),
    Sampling(1.0, "top-p-0.95"),
    Sampling(0.5, length=48),
    Sampling(1.0, "top-k-50"),
    Sampling(1.0, "greedy", rows=12, length=48),
    Sampling(0.9, rows=6, length=256),
)
MODELS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": SAMPLINGS[:4] + SAMPLINGS[6:],
    "distilbert/distilgpt2": SAMPLINGS[:7] + SAMPLINGS[8:],
    # Its logits lie near -100, where bfloat16 steps by 0.5. No model rounds much worse.
    "openai-community/gpt2": SAMPLINGS[1:3],
}


def _top_p(mass: float) -> Callable[[torch.Tensor], torch.Tensor]:
    return lambda sorted_probs: (sorted_probs.cumsum(-1) < mass).sum(-1) + 1


def _top_k(count: int) -> Callable[[torch.Tensor], torch.Tensor]:
    return lambda sorted_probs: torch.full(sorted_probs.shape[:1], count)


# Each gives how many tokens a row keeps.
CUTS = {
    "top-p-0.9": _top_p(0.9),
    "top-p-0.95": _top_p(0.95),
    "top-k-20": _top_k(20),
    "top-k-50": _top_k(50),
    "min-p-0.05": lambda probs: (probs >= 0.05 * probs[:, :1]).sum(-1),
    "greedy": _top_k(1),
}


class WideLinear(torch.nn.Module):
    """A bfloat16 layer that sums in float32 and rounds once, as torch's own kernel does.

    On a CPU with no bfloat16 instructions, this is nine times as fast as that kernel.
    """

    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        self.weight = weight.detach().float().contiguous()
        self.bias = None if layer.bias is None else layer.bias.detach().float()

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(hidden.float(), self.weight, self.bias).bfloat16()


def _in_bfloat16(master: torch.nn.Module) -> torch.nn.Module:
    model = copy.deepcopy(master)
    for parameter in model.parameters():  # Buffers, such as rotary frequencies, stay in float32.
        parameter.data = parameter.data.bfloat16()
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, torch.nn.Linear | Conv1D):
                setattr(parent, name, WideLinear(child))
    return model


def _truncated(scaled: torch.Tensor, cuts: list[str]) -> Iterator[tuple[str, torch.Tensor]]:
    descending = torch.from_numpy(-np.sort(-scaled.numpy()))
    probs = descending.softmax(-1)
    for cut in cuts:
        least = descending.gather(-1, CUTS[cut](probs)[:, None] - 1)
        yield cut, scaled.masked_fill(scaled < least, -torch.inf)


def _pick(logits: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    return logits.log_softmax(-1).gather(-1, tokens[:, None])[:, 0].float()


def _views(logits: torch.Tensor, tokens: torch.Tensor, step: int, sampling: Sampling) -> dict:
    """`logits` are the bfloat16 ones that predict column `step` of `tokens`."""
    temperature, token, wide = sampling.temperature, tokens[:, step], logits.float()
    scaled = wide / temperature
    log_probs = scaled.log_softmax(-1)
    seen = torch.zeros_like(wide, dtype=torch.bool).scatter_(1, tokens[:, :step], True)
    labels = {
        "full": token,
        "next-label": tokens[:, min(step + 1, tokens.shape[1] - 1)],
        "last-label": tokens[:, max(step - 1, 0)],
        "other-row-label": token.roll(1),
    }
    views = {name: log_probs.gather(-1, ids[:, None])[:, 0] for name, ids in labels.items()}
    views["bfloat16-division"] = _pick((logits / temperature).float(), token)
    views["bfloat16-softmax"] = _pick(logits / temperature, token)
    views["no-temperature"] = _pick(wide, token)
    views["temperature-twice"] = _pick(scaled / temperature, token)
    views["temperature-x1.15"] = _pick(scaled / 1.15, token)
    views["temperature-x0.8"] = _pick(scaled / 0.8, token)
    views["presence-penalty"] = _pick((wide - 1.0 * seen) / temperature, token)
    penalised = torch.where(seen, torch.where(wide > 0, wide / 1.05, wide * 1.05), wide)
    views["repetition-penalty"] = _pick(penalised / temperature, token)
    cuts = ["top-p-0.9", "top-k-20", "min-p-0.05"] if sampling.cut == "full" else [sampling.cut]
    return views | {cut: _pick(kept, token) for cut, kept in _truncated(scaled, cuts)}


def _all_views(logits: torch.Tensor, tokens: torch.Tensor, sampling: Sampling) -> dict:
    steps = [_views(logits[:, step], tokens, step, sampling) for step in range(tokens.shape[1])]
    views = {name: torch.stack([step[name] for step in steps], 1) for name in steps[0]}
    # These were taken by the logits' position. A trainer files them by the label's.
    views["logits-early"] = views.pop("next-label").roll(1, 1)
    views["logits-late"] = views.pop("last-label").roll(-1, 1)
    return views


def _positions(attention: torch.Tensor) -> torch.Tensor:
    return (attention.cumsum(-1) - 1).clamp(min=0)


def _decode(model, prompts, sampling: Sampling) -> tuple[torch.Tensor, torch.Tensor]:
    ids, attention, cache = prompts.input_ids, prompts.attention_mask, None
    tokens, logits = [], []
    for _ in range(sampling.length):
        output = model(
            ids,
            attention_mask=attention,
            position_ids=_positions(attention)[:, -ids.shape[1] :],
            past_key_values=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        logits.append(output.logits[:, -1])
        scaled = logits[-1].float() / sampling.temperature
        if sampling.cut != "full":
            ((_, scaled),) = _truncated(scaled, [sampling.cut])
        ids, cache = torch.multinomial(scaled.softmax(-1), 1), output.past_key_values
        attention = torch.cat([attention, torch.ones_like(ids)], 1)
        tokens.append(ids)
    return torch.cat(tokens, 1), torch.stack(logits, 1)


def _forward(model, ids: torch.Tensor, attention: torch.Tensor, tokens: torch.Tensor):
    attention = torch.cat([attention, torch.ones_like(tokens)], 1)
    output = model(
        torch.cat([ids, tokens], 1),
        attention_mask=attention,
        position_ids=_positions(attention),
        use_cache=False,
        logits_to_keep=tokens.shape[1] + 1,
    )
    return output.logits[:, :-1]


def _other_weights(master, prompts, tokens) -> Iterator[tuple[str, torch.nn.Module]]:
    """The model after a policy-gradient step of two sizes, and with its weights in 8 bits."""
    with torch.enable_grad():
        some = tokens[:8, :48]
        logits = _forward(master, prompts.input_ids[:8], prompts.attention_mask[:8], some)
        scores = _pick(logits.flatten(0, 1), some.flatten()).view_as(some).sum(1)
        advantages = torch.tensor([1.0, -1.0]).repeat(4)
        gradients = torch.autograd.grad(scores @ advantages, list(master.parameters()))
    for rate in (1e-5, 1e-4):
        updated = copy.deepcopy(master)
        for parameter, gradient in zip(updated.parameters(), gradients, strict=True):
            parameter += rate * gradient.sign()  # Adam's first step.
        yield f"weights-step-{rate:g}", _in_bfloat16(updated)
    quantised = _in_bfloat16(master)
    for layer in quantised.base_model.modules():
        if isinstance(layer, WideLinear):
            unit = layer.weight.abs().amax(1, keepdim=True) / 127
            layer.weight = (layer.weight / unit).round() * unit
    yield "weights-int8", quantised


def _other_models(master, model, prompts, tokens, sampling: Sampling) -> dict:
    def score(model, ids, attention):
        logits = _forward(model, ids, attention, tokens)
        rows = zip(logits, tokens, strict=True)
        return torch.stack([_pick(row.float() / sampling.temperature, ids) for row, ids in rows])

    ids, attention = prompts.input_ids, prompts.attention_mask
    others = _other_weights(master, prompts, tokens)
    views = {name: score(other, ids, attention) for name, other in others}
    views["other-prompt"] = score(model, ids.roll(2, 0), attention.roll(2, 0))
    views["padding-attended"] = score(model, ids, torch.ones_like(attention))
    return views


def _prompts(tokenizer, rows: int):
    """Each prompt comes twice, as in a GRPO group, so some rows start alike."""
    texts = [PROMPTS[row // 2 % len(PROMPTS)] for row in range(rows)]
    if tokenizer.chat_template:
        chats = [[{"role": "user", "content": text}] for text in texts]
        texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
    else:  # Left to itself, a base model answers a request with line breaks alone.
        texts = [f"{text} First of all," for text in texts]
    tokenizer.pad_token = tokenizer.eos_token
    return tokenizer(texts, padding=True, padding_side="left", return_tensors="pt")


def path_of(folder: Path, model_name: str, sampling: Sampling) -> Path:
    return folder / f"{model_name.partition('/')[2]}-{sampling.name}.npz"


@torch.no_grad()
def record(folder: Path, model_name: str, samplings: tuple[Sampling, ...]) -> None:
    """Writes one file for each sampling, unless it is there already."""
    missing = [one for one in samplings if not path_of(folder, model_name, one).exists()]
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    master = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    model = _in_bfloat16(master)
    for sampling in missing:
        torch.manual_seed(SAMPLINGS.index(sampling))
        prompts = _prompts(tokenizer, sampling.rows)
        tokens, cached = _decode(model, prompts, sampling)
        whole = _forward(model, prompts.input_ids, prompts.attention_mask, tokens)
        trainer = _all_views(whole, tokens, sampling)
        if sampling.other_models:
            trainer |= _other_models(master, model, prompts, tokens, sampling)
        ended = tokens == tokenizer.eos_token_id
        np.savez(
            path_of(folder, model_name, sampling),
            tokens=tokens,
            mask=ended.cumsum(1) - ended.long() == 0,
            **{f"rollout/{k}": v for k, v in _all_views(cached, tokens, sampling).items()},
            **{f"trainer/{k}": v for k, v in trainer.items()},
        )

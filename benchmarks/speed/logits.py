"""The inputs. The same seed gives the same logits on every device."""

import functools
from collections.abc import Iterator

import torch

ROWS = (1, 32, 256)
VOCABS = (32_000, 151_936)
DTYPES = (torch.float32, torch.bfloat16)
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYNTHETIC = ("gaussian", "flat", "tied")

_PROMPTS = (
    "Explain why the sky is blue.",
    "Write a short story about a lighthouse.",
    "Write a Python function that merges two sorted lists.",
    "What is 17 times 24? Show your steps.",
    "Suggest a dinner for six people.",
    "Write a poem about winter.",
    "Summarise the causes of the French Revolution.",
    "Give a JSON object that describes a bicycle.",
)


def synthetic(kind: str, rows: int, vocab: int) -> torch.Tensor:
    noise = torch.randn(rows, vocab, generator=torch.Generator().manual_seed(0))
    noise *= 0.01 if kind == "flat" else 3
    return noise.round_() if kind == "tied" else noise


@functools.cache
def from_model() -> torch.Tensor:
    """256 rows in a shuffled order: each step of 8 answers, sampled from the whole distribution."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    chats = [[{"role": "user", "content": prompt}] for prompt in _PROMPTS]
    batch = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
    )
    torch.manual_seed(0)
    steps = model.generate(
        **batch,
        do_sample=True,
        top_k=0,
        min_new_tokens=32,
        max_new_tokens=32,
        output_logits=True,
        return_dict_in_generate=True,
    ).logits
    logits = torch.cat(steps)
    return logits[torch.randperm(len(logits))]


def every_kind(rows: int, not_run: dict[str, str]) -> Iterator[tuple[str, torch.Tensor]]:
    for kind in SYNTHETIC:
        for vocab in VOCABS:
            yield kind, synthetic(kind, rows, vocab)
    try:
        recorded = from_model()
    except (ImportError, OSError) as error:
        not_run["real-model logits"] = f"{MODEL} did not load: {type(error).__name__}"
    else:
        yield "real", recorded[:rows]

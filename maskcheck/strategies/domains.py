"""The domain keys that the tensor strategies honour: their values, default first, and meaning."""

from collections.abc import Mapping

Keys = Mapping[str, tuple[tuple[str, ...], str]]

_BATCH: Keys = {
    "dtype": (("all", "float32", "float16", "bfloat16"), "of the logits; several with commas"),
    "layout": (("any", "contiguous"), "any: rows may be strided"),
    "offsets": (("any", "32-bit"), "any: strided rows may lie 2**31 elements or more apart"),
    "rows": (("any", "non-empty"), "any: a batch may have no rows"),
}
BITMASK_APPLY: Keys = {
    **_BATCH,
    "words": (
        ("any", "enough", "exact"),
        "of the bitmask. enough: at least a bit for each logit; exact: and no spare word",
    ),
}
KEEP_MASK: Keys = {
    **_BATCH,
    "params": (
        ("any", "scalar", "per-row"),
        "any: a Python scalar, a one-element tensor, one value for each row, or None",
    ),
    "top-k": (("any", "in-range"), "in-range: 1 to the vocabulary size"),
    "top-p": (("positive", "any"), "any: 0 too, which keeps the top token"),
    "temperature": (("any", "positive"), "any: 0 too, which is greedy"),
    "values": (("ordinary", "extreme"), "extreme: logits near the dtype's limits too"),
    "spread": (("any", "no-underflow"), "no-underflow: no finite logit has probability 0"),
    "precision": (("float32", "input"), "input: the target computes in the logits' dtype"),
}
SHARDED_KEEP_MASK: Keys = {
    **KEEP_MASK,
    "placement": (("any", "device"), "any: parameter tensors may be on the host"),
}


def complete(keys: Keys, chosen: Mapping[str, str] | None) -> dict[str, str]:
    """`chosen`, with a default for every key that it leaves out."""
    for key, value in (chosen or {}).items():
        if key not in keys:
            raise ValueError(f"unknown domain key {key!r}; choose from: {', '.join(keys)}")
        if not set(value.split(",")) <= set(keys[key][0]):
            raise ValueError(f"unknown {key} {value!r}; choose from: {', '.join(keys[key][0])}")
    return {key: values[0] for key, (values, _) in keys.items()} | dict(chosen or {})

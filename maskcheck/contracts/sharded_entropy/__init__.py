"""sharded-entropy: the entropy of logits that are split across tensor-parallel ranks."""

from pathlib import Path

from maskcheck.contracts._softmax.declare import declare

CONTRACT = declare(
    "sharded-entropy",
    "The entropy of logits that are split across tensor-parallel ranks.",
    with_tokens=False,
    sharded=True,
    position=140,
    shipped=Path(__file__).with_name("cases"),
)

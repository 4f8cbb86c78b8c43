"""sharded-log-probs: log-probs of logits that are split across tensor-parallel ranks."""

from maskcheck.contracts._softmax.declare import declare

CONTRACT = declare(
    "sharded-log-probs",
    "Log-probs of logits that are split across tensor-parallel ranks.",
    with_tokens=True,
    sharded=True,
    position=130,
)

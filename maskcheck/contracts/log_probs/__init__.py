"""log-probs: a token's log-prob under a temperature and a keep mask, with its gradient."""

from pathlib import Path

from maskcheck.contracts._softmax.declare import declare

CONTRACT = declare(
    "log-probs",
    "A token's log-prob under a temperature and a keep mask, with its gradient.",
    with_tokens=True,
    sharded=False,
    position=110,
    shipped=Path(__file__).with_name("cases"),
)

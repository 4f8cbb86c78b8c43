"""entropy: the entropy under a temperature and a keep mask, with its gradient."""

from pathlib import Path

from maskcheck.contracts._softmax.declare import declare

CONTRACT = declare(
    "entropy",
    "The entropy under a temperature and a keep mask, with its gradient.",
    with_tokens=False,
    sharded=False,
    position=120,
    shipped=Path(__file__).with_name("cases"),
)

"""Matchers for a grammar, and the decoder that serves a batch of requests with them."""

CONTRACTS = {
    "grammar-matcher": "contract.matcher:GRAMMAR_MATCHER",
    "guided-decoder": "contract.guided:GUIDED_DECODER",
}

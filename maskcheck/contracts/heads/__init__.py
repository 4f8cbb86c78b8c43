"""Fused heads: from hidden states and a weight to log-probs and entropy, with every gradient."""

CONTRACTS = {
    "linear-log-probs": "contract:LINEAR_LOG_PROBS",
    "sharded-linear-log-probs": "contract:SHARDED_LINEAR_LOG_PROBS",
}

"""A token's log-prob and a row's entropy, with their gradients, on one rank or across several."""

CONTRACTS = {
    "log-probs": "contract:LOG_PROBS",
    "entropy": "contract:ENTROPY",
    "sharded-log-probs": "contract:SHARDED_LOG_PROBS",
    "sharded-entropy": "contract:SHARDED_ENTROPY",
}

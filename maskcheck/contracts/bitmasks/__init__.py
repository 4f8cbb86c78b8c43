"""A grammar's bitmask: whether a row allows any token, and masking logits with it."""

CONTRACTS = {"bitmask-valid": "contract:BITMASK_VALID", "bitmask-apply": "contract:BITMASK_APPLY"}

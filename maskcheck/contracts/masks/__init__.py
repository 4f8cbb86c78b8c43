"""Which tokens survive temperature, top-k, top-p and min-p, on one rank or across several."""

CONTRACTS = {"keep-mask": "contract:KEEP_MASK", "sharded-keep-mask": "contract:SHARDED_KEEP_MASK"}

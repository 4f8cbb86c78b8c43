"""The config merge that lets an engine compile in deterministic mode."""

CONTRACTS = {"determinism-config": "contract:DETERMINISM_CONFIG"}

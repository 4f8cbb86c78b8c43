"""A running server, whatever it is written in, that holds the probe."""

CONTRACTS = {"server": "contract:SERVER"}

"""The token that a sampler draws, and the drafts that a verifier accepts."""

CONTRACTS = {"sample": "contract.sample:SAMPLE", "speculative": "contract.speculative:SPECULATIVE"}

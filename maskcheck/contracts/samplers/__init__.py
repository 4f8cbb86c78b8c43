"""The sampler as an engine has it: an object that serves a changing batch, step after step."""

CONTRACTS = {"batch-sampler": "contract:BATCH_SAMPLER"}

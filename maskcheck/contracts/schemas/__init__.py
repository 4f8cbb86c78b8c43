"""Whether an engine's matcher enforces a JSON schema."""

CONTRACTS = {"json-schema": "contract:JSON_SCHEMA"}

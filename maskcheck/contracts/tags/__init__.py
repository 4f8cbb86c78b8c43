"""Whether an engine's matcher enforces a structural tag: free text, with tool calls in it."""

CONTRACTS = {"structural-tag": "contract:STRUCTURAL_TAG"}

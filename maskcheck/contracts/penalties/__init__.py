"""Repetition, frequency and presence penalties, and the logit bias."""

CONTRACTS = {"penalties": "contract:PENALTIES"}

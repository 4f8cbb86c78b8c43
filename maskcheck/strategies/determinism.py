"""Strategies for nested compilation configs."""

from maskcheck.contracts.determinism.strategy import compilation_configs, config_cases

__all__ = ["compilation_configs", "config_cases"]

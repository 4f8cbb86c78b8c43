"""Calls a target of log-probs or entropy, without a gradient and then with one."""

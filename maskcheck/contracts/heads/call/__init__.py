"""Calls a fused head, without a gradient and then with one."""

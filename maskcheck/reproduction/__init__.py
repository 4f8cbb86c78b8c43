"""Turns the calls that a contract makes into a program that runs without maskcheck.

    recorder -> steps -> script -> program -> trial

The recorder stands between a contract and its target, so it serves every contract and every form
of target. A program is offered only if its trial, in a process that cannot import maskcheck, gets
the very answers that were judged.
"""

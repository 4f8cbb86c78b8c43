"""`maskcheck gap`: how far a trainer's log-probs are from its rollout engine's, and why.

`dump` reads a file, `names` finds the arrays in it, and `batch` pairs them token by token.
`measures` gives the size of the gap and `causes/` its cause. `analysis` puts both in a `Gap`, which
`summary` prints and `reports` draws.
"""

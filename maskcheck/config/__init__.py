"""`maskcheck config`: will the engines of this launch start in deterministic mode?

`sources` turns what the user gives into engines. A script goes through `shell` and `commands`, and
a data file through `document` and `shapes`. `composing` has Hydra put verl's config together.
`verl` and `serve` find each engine's settings, and `verdict` asks the oracle about them.
"""

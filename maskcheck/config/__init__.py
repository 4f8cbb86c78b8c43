"""`maskcheck config`: will this compilation config start in deterministic mode?"""

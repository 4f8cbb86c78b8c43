"""The probe: a tiny model whose logits are chosen, and so known.

docs/reference/contracts/server.md explains it.
"""

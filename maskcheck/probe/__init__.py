"""The probe: a tiny model whose logits are chosen, and so known. docs/server.md explains it."""

"""A batch of logits, and the axes along which it varies.

A contract lists its axes in an `Axes`, and `with_axes` gives it all that follows from them: domain
keys, fitting, hints, aimed cases, shrinking steps and the recognition of a target's form.
"""

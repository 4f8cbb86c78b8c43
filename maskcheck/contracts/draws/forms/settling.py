"""Adds to what is known of a target's form."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from maskcheck.batch.listing import Axes
from maskcheck.kit import Recognised


def with_settled(found: Recognised, settled: Mapping[str, str], axes: Axes[Any]) -> Recognised:
    """With these values too, and with a note for each that is not the usual one."""
    notes = [
        f"{note} ({axis.key}={settled[axis.key]})"
        for axis in axes.listed
        if axis.key in settled and (note := axis.note(settled[axis.key]))
    ]
    domain = {**found.domain, **settled}
    return dataclasses.replace(found, domain=domain, sentences=(*found.sentences, *notes))

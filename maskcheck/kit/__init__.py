"""All that the author of a contract or of an engine's adapter needs. See docs/extending.md.

This package imports without torch. Its modules `tensors`, `generators` and `collectives` need
torch, so import them inside the function that calls the target. `adapting` has helpers for
adapters, `impact` the usual impacts of a fault, and `frequencies` tests for a random target.
"""

from maskcheck.errors import CannotCheck, NoRoom, Unavailable, explain, origin
from maskcheck.kit.blame import as_target
from maskcheck.kit.comparison import Comparison, DifferenceKind, Measure, Readings
from maskcheck.kit.contract import (
    Cases,
    Conclusion,
    Contract,
    Conventions,
    Domain,
    Inputs,
    Option,
    Recorded,
    Signature,
    Stage,
    on_every_rank,
)
from maskcheck.kit.engine import Adapter, Engine, Symptom
from maskcheck.kit.faults import RUNS, Ending, Fault, Judgement, Power, Property, Tested
from maskcheck.kit.forms import AUTO, Ask, Doubt, Recognised
from maskcheck.kit.hints import Allowance, Form
from maskcheck.kit.impact import Impact
from maskcheck.kit.lifting import lift
from maskcheck.kit.memory import MEMORY, Strays, stray_writes
from maskcheck.kit.pictures import BitsPicture, Picture
from maskcheck.kit.refusals import is_refusal
from maskcheck.kit.scope import Profile, Scope, Target
from maskcheck.kit.tokenizer import read_tokenizer
from maskcheck.kit.toolchain import raise_if_unavailable

__all__ = [
    "AUTO",
    "MEMORY",
    "RUNS",
    "Adapter",
    "Allowance",
    "Ask",
    "BitsPicture",
    "CannotCheck",
    "Cases",
    "Comparison",
    "Conclusion",
    "Contract",
    "Conventions",
    "DifferenceKind",
    "Domain",
    "Doubt",
    "Ending",
    "Engine",
    "Fault",
    "Form",
    "Impact",
    "Inputs",
    "Judgement",
    "Measure",
    "NoRoom",
    "Option",
    "Picture",
    "Power",
    "Profile",
    "Property",
    "Readings",
    "Recognised",
    "Recorded",
    "Scope",
    "Signature",
    "Stage",
    "Strays",
    "Symptom",
    "Target",
    "Tested",
    "Unavailable",
    "as_target",
    "explain",
    "is_refusal",
    "lift",
    "on_every_rank",
    "origin",
    "raise_if_unavailable",
    "read_tokenizer",
    "stray_writes",
]

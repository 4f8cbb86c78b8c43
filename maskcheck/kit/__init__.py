"""All that the author of a contract or of an engine's adapter needs. See docs/how-to/extending.md.

It only re-exports, and imports without torch. Its modules `tensors`, `generators` and `collectives`
need torch, so import them inside the function that calls the target. `batch` has the axes of a
batch of logits, `adapting` helpers for adapters, `impact` the usual impacts of a fault, and
`frequencies` tests for a random target.
"""

from maskcheck.batch.memory import MEMORY, Strays, stray_writes
from maskcheck.batch.tokenizer import read_tokenizer
from maskcheck.errors import CannotCheck, NoRoom, Unavailable, explain, origin
from maskcheck.kit import impact
from maskcheck.model.comparison import Comparison, DifferenceKind, Measure, Readings
from maskcheck.model.connection import Connection
from maskcheck.model.contract import (
    Cases,
    Conclusion,
    Contract,
    Conventions,
    Domain,
    Inputs,
    Methods,
    Option,
    OwnInput,
    Recorded,
    Signature,
    Stage,
    on_every_rank,
)
from maskcheck.model.engine import Adapter, Engine, Symptom
from maskcheck.model.faults import RUNS, Ending, Fault, Judgement, Power, Property, Tested
from maskcheck.model.forms import AUTO, Ask, Doubt, Recognised
from maskcheck.model.hints import Allowance, Form
from maskcheck.model.impact import Impact
from maskcheck.model.launch import Launch
from maskcheck.model.pictures import BitsPicture, Picture
from maskcheck.model.scope import Profile, Scope, Target
from maskcheck.targets.blame import as_target
from maskcheck.targets.lifting.lifting import lift
from maskcheck.targets.refusals import is_refusal
from maskcheck.targets.toolchain import raise_if_unavailable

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
    "Connection",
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
    "Launch",
    "Measure",
    "Methods",
    "NoRoom",
    "Option",
    "OwnInput",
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
    "impact",
    "is_refusal",
    "lift",
    "on_every_rank",
    "origin",
    "raise_if_unavailable",
    "read_tokenizer",
    "stray_writes",
]

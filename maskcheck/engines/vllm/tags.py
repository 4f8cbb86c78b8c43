"""vLLM's own route from a structural tag to llguidance."""

from typing import Any

from maskcheck.engines._llguidance_tags import target_for
from maskcheck.kit import Adapter, Fault, Symptom, Target
from maskcheck.oracle.json_schema import FALSE, KEYWORDS
from maskcheck.strategies import TagCase


def _load() -> Target:
    from vllm.v1.structured_output.backend_guidance import serialize_guidance_grammar
    from vllm.v1.structured_output.backend_types import StructuredOutputOptions

    kind = StructuredOutputOptions.STRUCTURAL_TAG
    return target_for(lambda tag: serialize_guidance_grammar(kind, tag))


ADAPTERS = (
    Adapter(
        "vllm-guidance",
        "structural-tag",
        _load,
        conventions={"separators": "compact"},
        needs={"llguidance": ">=1.7.6"},
        devices=("cpu",),
    ),
)


def _breaks_a_schema(case: TagCase, outcome: Any, fault: Fault) -> bool:
    return fault.kind in (*KEYWORDS, FALSE)


SYMPTOMS: dict[str, Symptom] = {"vllm-guidance-tag-schema": _breaks_a_schema}

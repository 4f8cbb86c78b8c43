"""The ways in which correct log-probs differ, and the probes that tell them apart."""

from maskcheck.batch.logits import Logits
from maskcheck.contracts.log_probs.case import Kind, SoftmaxCase
from maskcheck.kit import Conventions, Option

_GREEDY = Option(
    ("unscaled", "argmax"),
    "unscaled: at temperature 0 the logits are taken as they are; argmax: the top "
    "token then has probability 1",
)
_SAMPLED_TOKEN = Option(
    ("filtered", "kept"),
    "filtered: a sampled token that top_k or top_p drops gets -inf; kept: it joins "
    "the tokens that are kept",
)
_GREEDY_PROBE = SoftmaxCase(Logits(12, ((1.0,) + (0.0,) * 11,)), (0,), temperature=0.0)
# Either filter keeps the first token alone, and the second is asked for.
_DROPPED = SoftmaxCase(Logits(12, ((1.0, 0.0) + (-8.0,) * 10,)), (1,))
_FILTER_PROBES = (_DROPPED.but(top_k=1), _DROPPED.but(top_p=0.5))


def _irrelevant(case: SoftmaxCase) -> list[str]:
    matters = {"greedy": 0 in case.temperatures, "sampled-token": case.is_filtered}
    return [key for key, does_matter in matters.items() if not does_matter]


def conventions_of(kind: Kind) -> Conventions[SoftmaxCase]:
    if not kind.with_tokens:
        return Conventions({"greedy": _GREEDY}, (_GREEDY_PROBE,), _irrelevant)
    options = {"greedy": _GREEDY, "sampled-token": _SAMPLED_TOKEN}
    return Conventions(options, (_GREEDY_PROBE, *_FILTER_PROBES), _irrelevant)

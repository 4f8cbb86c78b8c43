"""An answer is read however it is packed, and a wrong one still fails."""

import collections
import dataclasses

import pytest
import torch

from maskcheck.errors import CannotCheck
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options

Named = collections.namedtuple("Named", "other answer")
Record = dataclasses.make_dataclass("Record", ["other", "answer"])
PACKINGS = {
    "tuple": lambda answer, other: (other, answer),
    "named tuple": lambda answer, other: Named(other, answer),
    "dataclass": lambda answer, other: Record(other, answer),
    "dict": lambda answer, other: {"none": None, "answer": answer},
    "column": lambda answer, other: answer[..., None],
    "column in a tuple": lambda answer, other: (answer[..., None], None),
    "list": lambda answer, other: answer.tolist(),
}


def check(contract, target, **domain):
    options = Options(examples=3, shipped=False, stop_at_first=True, domain=domain)
    return run_check(contract, target, options)


def log_probs(logits, tokens):
    return logits.double().log_softmax(-1).gather(-1, tokens[..., None])[..., 0].float()


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_right_log_probs_pass(pack):
    result = check("log-probs", lambda x, tokens: pack(log_probs(x, tokens), x.float().amax(-1)))
    assert result.status == "pass"
    statuses = {claim.id: claim.status for claim in result.properties}
    assert (statuses["log-probs/gradient"] == "pass") == (pack is not PACKINGS["list"])


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_wrong_log_probs_fail_for_their_value(pack):
    result = check("log-probs", lambda x, tokens: pack(log_probs(x, tokens) - 1, x))
    assert result.findings[0].property == "log-probs/value"


def test_of_two_wrong_parts_the_user_chooses():
    def target(logits, tokens):
        return logits.float().amax(-1), log_probs(logits, tokens) - 1

    with pytest.raises(CannotCheck, match=r"add --domain part=0 or --domain part=1$"):
        check("log-probs", target)
    assert check("log-probs", target, part="1").findings[0].property == "log-probs/value"


def test_a_sampler_of_the_last_position_may_return_its_probabilities_too():
    def sample(logits):
        probs = logits[:, -1].double().softmax(-1)
        return probs, (probs / torch.empty_like(probs).exponential_()).argmax(-1, keepdim=True)

    result = check("sample", sample, power="0.32")
    assert result.status == "pass"
    assert (result.domain["shape"], result.domain["part"]) == ("last-position", "1")
    assert "only item 1 of what it returns is judged (part=1)" in result.notes

"""The fixed cases alone catch each planted fault of the two sharded contracts."""

import datetime
import inspect

import pytest
import torch.distributed as dist

from maskcheck import registry
from maskcheck.kit import Fault, Scope
from suites import planted

RANKS = 3


def is_caught(entry):
    contract = registry.contract(entry.contract)
    domain = {key: option.values[0] for key, option in contract.domain.options.items()}
    properties = frozenset(claim.name for claim in contract.properties)
    keywords = frozenset(inspect.signature(entry.target).parameters) & {
        *contract.signature.keywords
    }
    scope = Scope(domain, keywords, properties, world_size=RANKS)
    fitted = (contract.domain.fit(case, scope) for case in contract.cases.aimed(scope))
    for case in filter(None, fitted):
        answers = [None] * RANKS
        dist.all_gather_object(answers, contract.call(entry.target, case, scope, "cpu"))
        judged = contract.judge(
            case, answers, scope, {"greedy": "unscaled", "sampled-token": "filtered"}
        )
        if any(isinstance(said, Fault) and said.property == entry.fails for said in judged):
            return True
    return False


def on_each_rank(rank, store):
    """One group of processes serves all the faults, where each check would start its own."""
    minutes = datetime.timedelta(minutes=5)
    dist.init_process_group("gloo", f"file://{store}", minutes, world_size=RANKS, rank=rank)
    entries = [*planted.of("sharded-log-probs"), *planted.of("sharded-entropy")]
    print([entry.id for entry in entries if entry.fails and not is_caught(entry)])
    dist.destroy_process_group()


@pytest.mark.slow
@pytest.mark.ci
def test_each_sharded_fault_is_caught_on_every_seed(spawn, tmp_path):
    code = f"from {__name__} import on_each_rank; on_each_rank(%d, {str(tmp_path / 'store')!r})"
    for process in [spawn("-c", code % rank) for rank in range(RANKS)]:
        missed, errors = process.communicate(timeout=600)
        assert missed.splitlines()[-1:] == ["[]"], errors

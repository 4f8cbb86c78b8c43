"""On gloo, a target's collectives do what they would on NCCL."""

import inspect
import re
from collections import Counter

import torch.distributed as dist

from maskcheck.ranks import collectives
from suites.runner import collective_calls


def test_gloo_accepts_and_refuses_what_nccl_does(spawn, tmp_path):
    ranks = spawn(
        "-m", collective_calls.__name__, tmp_path / "store", env={"GLOO_SOCKET_IFNAME": "lo"}
    )
    out, err = ranks.communicate(timeout=240)
    expected = [f"{call.__name__} ok" for call in collective_calls.CALLS]
    expected += [
        "gather_into_too_little ValueError",
        "gather_into_another_dtype ValueError",
        "gather_int16 unsafe",
    ]
    assert Counter(re.findall(r"<(.*?)>", out)) == dict.fromkeys(expected, 3), err


def test_every_collective_of_this_torch_is_watched():
    """A new release may add one. Ranks could then part ways in it unseen, and hang."""
    source = inspect.getsource(dist.distributed_c10d)
    called = set(re.findall(r"work = (?:group|default_pg)\.(\w+)\(", source))
    # These are made only inside torch's private `_coalescing_manager`.
    public = {
        name for name in called if not re.search("(single|tensor)_coalesced|coalescing", name)
    }
    assert {"allreduce", "gather"} <= public <= collectives._COMPARED.keys()

"""On gloo, a target's collectives do what they would on NCCL."""

import re
from collections import Counter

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

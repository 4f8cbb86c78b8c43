"""Seeds the generators that a random target may use, so that a case replays. It needs torch."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def seeded(seed: int, device: str) -> Iterator[torch.Generator]:
    """Seeds the global generators of torch, NumPy and Python, and puts them back afterwards.

    It gives torch's own generator for the device. A target that takes it as `generator=`, and
    forgets to pass it on for one draw, still gets coins that it has not used.
    """
    where = torch.device(device)
    generators = [torch.default_generator]
    if where.type == "cuda" and torch.cuda.default_generators:
        index = torch.cuda.current_device() if where.index is None else where.index
        generators.append(torch.cuda.default_generators[index])
    with contextlib.ExitStack() as undo:
        for generator in generators:
            undo.callback(generator.set_state, generator.get_state())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(random.setstate, random.getstate())
        # Torch and NumPy run the same algorithm, so one seed would give them the same bits.
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        for generator in generators:
            generator.manual_seed(seed)
        yield generators[-1]

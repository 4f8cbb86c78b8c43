"""Seeds the generators that a random target may use, so that a case replays. It needs torch."""

import contextlib
import random
import sys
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
    module = torch.get_device_module(where.type)
    if getattr(module, "default_generators", ()):
        index = module.current_device() if where.index is None else where.index
        generators.append(module.default_generators[index])
    # Some devices, such as mps, can be seeded but do not hand out their generator.
    hides_its_own = where.type != "cpu" and not hasattr(module, "default_generators")
    if hides_its_own:
        generators.append(torch.Generator(where))
    with contextlib.ExitStack() as undo:
        for generator in generators:
            undo.callback(generator.set_state, generator.get_state())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(random.setstate, random.getstate())
        # Torch and NumPy run the same algorithm, so one seed would give them the same bits.
        random.seed(seed)
        np.random.seed(random.getrandbits(32))
        if mlx := sys.modules.get("mlx.core"):  # Its state cannot be put back.
            mlx.random.seed(random.getrandbits(63))
        for generator in generators:
            generator.manual_seed(seed)
        if hides_its_own:
            undo.callback(module.set_rng_state, module.get_rng_state())
            module.manual_seed(random.getrandbits(63))
        yield generators[-1]

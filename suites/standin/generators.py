"""The stand-in's default generators. Each is torch's own, but says that it is on a card."""

import torch

_HOST = torch.default_generator


class OnCard(torch.Generator):
    """Work on a card that names no generator draws from the host's, so this one must too."""

    card = 0
    get_state, set_state = _HOST.get_state, _HOST.set_state
    initial_seed, manual_seed = _HOST.initial_seed, _HOST.manual_seed

    @property
    def device(self):
        return torch.device("cuda", self.card)


def for_the_host(generator):
    return _HOST if isinstance(generator, OnCard) else generator


def install(count):
    torch.cuda.default_generators = tuple(OnCard() for _ in range(count))
    for card, generator in enumerate(torch.cuda.default_generators):
        generator.card = card

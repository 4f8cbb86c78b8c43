"""The picture of a fault: which request held which slot in each step, and what it gave."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from maskcheck.contracts.samplers.call.outcome import Admitted, Draw, Released, Session
from maskcheck.kit import Picture

_MOST_STEPS, _MOST_SLOTS = 8, 6


@dataclass(frozen=True)
class Cell:
    """A request's stay in a slot, for one step."""

    step: int
    slot: int
    request: int
    is_new: bool
    """The request was admitted since the step before."""
    row: int | None
    """None if the request sat the step out."""
    token: int | None
    wrong: bool


@dataclass(frozen=True)
class TimelinePicture(Picture):
    """The last steps up to the fault, in the slots nearest to it. Steps count from 1."""

    template = Path(__file__).with_name("timeline.html")

    cells: tuple[Cell, ...]
    is_cut: bool
    """There are more steps or slots than it shows."""


def timeline(session: Session, wrong: Draw) -> TimelinePicture:
    """A sampler does not say which slot it gives a request. Here it is the lowest free one."""
    slots: dict[int, int] = {}
    newcomers: set[int] = set()
    cells: list[Cell] = []
    step = 0
    for index, call in enumerate(session.calls[: wrong.call + 1]):
        if isinstance(call, Admitted):
            taken = set(slots.values())
            slots[call.request] = next(slot for slot in itertools.count() if slot not in taken)
            newcomers.add(call.request)
        elif isinstance(call, Released):
            del slots[call.request]
        else:
            step += 1
            rows = {request: row for row, request in enumerate(call.requests)}
            for request, slot in slots.items():
                row = rows.get(request)
                token = None if row is None else call.tokens[row]
                is_wrong = (index, request) == (wrong.call, wrong.request)
                cells.append(Cell(step, slot, request, request in newcomers, row, token, is_wrong))
            newcomers.clear()

    first_slot = max(0, slots[wrong.request] - _MOST_SLOTS + 1)
    shown = tuple(
        cell
        for cell in cells
        if cell.step > step - _MOST_STEPS and first_slot <= cell.slot < first_slot + _MOST_SLOTS
    )
    return TimelinePicture(shown, is_cut=len(shown) < len(cells))

"""Each function of targets.py in four forms, as `FORM.CONTRACT`, such as `one_row.keep_mask`."""

import inspect
from types import SimpleNamespace

import numpy as np
import torch

from suites.batch import targets

NAMES = [
    name
    for name, value in vars(targets).items()
    if getattr(value, "__module__", "") == targets.__name__ and not name.startswith("_")
]
_POSITIONAL = {"row": "logits", "words": "bitmask", "token": "tokens"}


def _of_row(keyword, row):
    if isinstance(keyword, list):
        return keyword[row]
    is_array = isinstance(keyword, torch.Tensor | np.ndarray)
    return keyword[row % len(keyword)].item() if is_array else keyword


def _on_rows(function, logits, others, keywords):
    """The answers for a 2-D NumPy array."""
    for name, value in keywords.items():
        if isinstance(value, torch.Tensor | np.ndarray) and len(value) not in (1, len(logits)):
            raise ValueError(f"{name} should have a value for each row")
    answers = [
        function(
            logits[row].astype(np.float64),
            *(other[row] for other in others),
            **{name: _of_row(value, row) for name, value in keywords.items()},
        )
        for row in range(len(logits))
    ]
    if answers:
        return np.array(answers)
    empty = {targets.sample: np.zeros(0, int), targets.bitmask_apply: logits}
    return empty.get(function, logits > 0 if "mask" in function.__name__ else logits)


def _on_tensors(function, logits, others, keywords):
    arrays = [other.numpy() for other in others]
    return torch.tensor(_on_rows(function, logits.detach().float().numpy(), arrays, keywords))


def _in_numpy(function, logits, *others, **keywords):
    return _on_rows(function, logits.astype(np.float32), others, keywords)


def _on_one_row(function, logits, *others, **keywords):
    logits.dot(logits)  # It raises for a batch.
    arrays = [other.numpy() for other in others]
    return torch.tensor(function(logits.detach().double().numpy(), *arrays, **keywords))


def _on_sequences(function, logits, *others, **keywords):
    sequences, positions = logits.size(0), logits.size(1)
    logits.size(2)  # It raises for a 2-D batch.
    flat = [other.flatten(0, 1) for other in others]
    answer = _on_tensors(function, logits.flatten(0, 1), flat, keywords)
    return answer.reshape(sequences, positions, *answer.shape[1:])


def _with_a_32_bit_offset(function, logits, *others, **keywords):
    """It finds each row as a kernel does whose `row * stride` is an int32."""
    offsets = (torch.arange(len(logits)) * logits.stride(0)).to(torch.int32).tolist()
    start, width = logits.storage_offset(), logits.shape[1]
    rows = [logits.as_strided((width,), (1,), start + offset) for offset in offsets]
    return _on_tensors(function, torch.stack(rows) if rows else logits, others, keywords)


def _in_form(form):
    def target_of(function):
        def target(*arguments, **keywords):
            return form(function, *arguments, **keywords)

        kinds = inspect.Parameter
        target.__signature__ = inspect.Signature(
            kinds(_POSITIONAL[name], kinds.POSITIONAL_OR_KEYWORD)
            if name in _POSITIONAL
            else kinds(name, kinds.KEYWORD_ONLY)
            for name in inspect.signature(function).parameters
        )
        return target

    return SimpleNamespace(**{name: target_of(getattr(targets, name)) for name in NAMES})


numpy, one_row, sequences, wrapping = map(
    _in_form, (_in_numpy, _on_one_row, _on_sequences, _with_a_32_bit_offset)
)

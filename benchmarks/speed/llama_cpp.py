"""llama.cpp's sampler chain, through the C API of its shared library."""

import ctypes
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch

from maskcheck.fast import _cpu
from maskcheck.fast._numba.memory import pointer, take_next

_POINTER, _INT, _FLOAT = ctypes.c_void_p, ctypes.c_int32, ctypes.c_float
_CANDIDATE_BYTES = 12
"""`llama_token_data` is an int32 id, and a logit and a probability in float32."""
_SELECTED = 2
"""`llama_token_data_array` is four words: the candidates, their number, this one, and a flag."""
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    # The result, and then the arguments. A chain's parameters are a struct of one bool.
    "chain_init": (_POINTER, ctypes.c_bool),
    "chain_add": (None, _POINTER, _POINTER),
    "init_penalties": (_POINTER, _INT, _FLOAT, _FLOAT, _FLOAT),
    "init_top_k": (_POINTER, _INT),
    "init_top_p": (_POINTER, _FLOAT, ctypes.c_size_t),
    "init_temp": (_POINTER, _FLOAT),
    "init_dist": (_POINTER, ctypes.c_uint32),
    "init_greedy": (_POINTER,),
    "apply": (None, ctypes.c_size_t, ctypes.c_size_t),
    "accept": (None, ctypes.c_size_t, _INT),
}


def library_path() -> Path:
    """`LLAMA_LIBRARY`, or else the library of the `llama-server` that is on PATH."""
    if named := os.environ.get("LLAMA_LIBRARY"):
        return Path(named)
    if server := shutil.which("llama-server"):
        return Path(server).resolve().parent.parent / "lib" / "libllama.so"
    raise FileNotFoundError("put llama-server on PATH, or name libllama.so in LLAMA_LIBRARY")


class LlamaCpp:
    def __init__(self) -> None:
        library = ctypes.CDLL(str(library_path()))
        self._api = {name: library[f"llama_sampler_{name}"] for name in _FUNCTIONS}
        for name, (result, *arguments) in _FUNCTIONS.items():
            self._api[name].restype, self._api[name].argtypes = result, arguments
        apply, accept = self._api["apply"], self._api["accept"]

        # What llama.cpp's server does for each request. It is compiled, and gets its threads as our
        # own kernel does, so the peer pays for no Python. It allocates no candidates either.
        @numba.cfunc("void(voidptr)")  # type: ignore[untyped-decorator]
        def sample_rows(job: Any) -> None:
            words = numba.carray(job, 8, np.int64)
            rows, vocab, logits, chains, rooms, tokens = words[1:7]
            thread = take_next(words[7:].ctypes.data)
            room = rooms + _CANDIDATE_BYTES * vocab * thread
            ids, numbers = pointer(room, np.int32), pointer(room, np.float32)
            row = take_next(job)
            while row < rows:
                values = pointer(logits + 4 * vocab * row, np.float32)
                for token in range(vocab):
                    ids[3 * token] = token
                    numbers[3 * token + 1], numbers[3 * token + 2] = values[token], 0
                array = np.array([room, vocab, -1, 0])
                chain = pointer(chains, np.int64)[row]
                apply(chain, array.ctypes.data)
                drawn = ids[3 * array[_SELECTED]]
                accept(chain, drawn)
                pointer(tokens, np.int32)[row] = drawn
                row = take_next(job)

        self._sample_rows = sample_rows

    def _chain(self, request: Mapping[str, Any], history: Sequence[int], seed: int) -> int:
        """Only the stages that the request uses, in llama.cpp's own order."""
        api, stages = self._api, []
        if "repetition_penalty" in request:
            names = ("repetition_penalty", "frequency_penalty", "presence_penalty")
            stages.append(api["init_penalties"](len(history), *(request[name] for name in names)))
        if "top_k" in request:
            stages.append(api["init_top_k"](request["top_k"]))
        if "top_p" in request:
            stages.append(api["init_top_p"](request["top_p"], 1))
        temperature = request.get("temperature", 1)
        if temperature not in (0, 1):
            stages.append(api["init_temp"](temperature))
        stages.append(api["init_dist"](seed) if temperature else api["init_greedy"]())
        chain: int = api["chain_init"](True)  # With no timers of its own.
        for stage in stages:
            api["chain_add"](chain, stage)
        for token in history:
            api["accept"](chain, token)
        return chain

    def stepper(
        self, request: Mapping[str, Any], histories: Sequence[Sequence[int]], logits: torch.Tensor
    ) -> Any:
        """A step on these logits, with a chain for each row.

        A chain uses one thread. With more, each thread takes the next row that is left.
        """
        rows, vocab = logits.shape
        chains = np.array([self._chain(request, one, seed) for seed, one in enumerate(histories)])
        # An array of candidates for each thread stays in its cache. One for each request would not.
        rooms = np.zeros((torch.get_num_threads(), _CANDIDATE_BYTES * vocab), np.uint8)
        tokens = np.zeros(rows, np.int32)
        held = (logits.contiguous().numpy(), chains, rooms, tokens)
        arguments, task = (vocab, *(one.ctypes.data for one in held), 0), self._sample_rows.ctypes

        def step(_: torch.Tensor) -> Any:
            _cpu.run_task(task, rows, 4 * vocab, *arguments)
            return held[-1]

        return step

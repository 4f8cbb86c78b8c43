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

_POINTER, _INT, _FLOAT = ctypes.c_void_p, ctypes.c_int32, ctypes.c_float
_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
"""`llama_token_data`."""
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

        # What llama.cpp's server does for each request. It is compiled, so the peer pays for no
        # Python, and it allocates nothing of the vocabulary's size.
        @numba.njit(nogil=True)  # type: ignore[untyped-decorator]
        def sample_rows(
            start: int, stop: int, logits: Any, chains: Any, candidates: Any, tokens: Any
        ) -> None:
            for row in range(start, stop):
                values = logits[row]
                for token in range(len(values)):
                    candidate = candidates[token]
                    candidate.id, candidate.logit, candidate.p = token, values[token], 0
                array = np.array([np.int64(candidates.ctypes.data), len(values), -1, 0])
                apply(chains[row], array.ctypes.data)
                tokens[row] = candidates[array[_SELECTED]].id
                accept(chains[row], tokens[row])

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

        A chain uses one thread. With more, each thread takes an even share of the rows.
        """
        rows, vocab = logits.shape
        chains = np.array([self._chain(request, one, seed) for seed, one in enumerate(histories)])
        threads = min(torch.get_num_threads(), rows)
        # One array for each thread stays in its cache, which is kinder than one for each request.
        rooms = [np.zeros(vocab, _CANDIDATE) for _ in range(threads)]
        values, tokens = logits.numpy(), np.zeros(rows, np.int32)

        def shares(first: int, last: int) -> None:
            for share in range(first, last):
                start, stop = share * rows // threads, (share + 1) * rows // threads
                self._sample_rows(start, stop, values, chains, rooms[share], tokens)

        def step(_: torch.Tensor) -> Any:
            if threads == 1:
                self._sample_rows(0, rows, values, chains, rooms[0], tokens)
            else:
                _cpu.run_rows(shares, threads, _cpu.BYTES_PER_THREAD)
            return tokens

        return step

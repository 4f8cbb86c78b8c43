"""The environment variables that bear on determinism, and who has the last word on each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from maskcheck.config import unknown
from maskcheck.oracle import startup

BATCH_INVARIANT = "VLLM_BATCH_INVARIANT"
INDUCTOR_DETERMINISTIC = "TORCHINDUCTOR_DETERMINISTIC"
CUBLAS = "CUBLAS_WORKSPACE_CONFIG"
FLASH_CROSS_ENTROPY = "VERL_DISABLE_FLASH_ATTN_CE"
SGLANG_CHANNELS = "SGLANG_DETERMINISTIC_NCCL_NCHANNELS"

VERL = "verl's full_determinism"
VLLM = "vLLM's batch-invariant mode"
SGLANG = "SGLang's deterministic inference"

_DETERMINISTIC_CUBLAS = (":16:8", ":4096:8")


def verl_driver_pins(seed: str) -> dict[str, str]:
    """Set for every Ray actor, once any of verl's engines has `full_determinism`."""
    return {"VERL_FULL_DETERMINISM": "1", BATCH_INVARIANT: "1", "PYTHONHASHSEED": seed}


def verl_process_pins(seed: str) -> dict[str, str]:
    """Set in an engine's or a training worker's process by its own `full_determinism`."""
    return {
        "PYTHONHASHSEED": seed,
        CUBLAS: ":16:8",
        "FLASH_ATTENTION_DETERMINISTIC": "1",
        "NCCL_DETERMINISTIC": "1",
        "NCCL_ALGO": "Ring",
        "NCCL_PROTO": "Simple",
    }


def vllm_pins(release: tuple[int, int]) -> dict[str, str]:
    """Set in each worker in batch-invariant mode, on an NVIDIA GPU."""
    return {
        "VLLM_ALLREDUCE_USE_SYMM_MEM": "0",
        "VLLM_USE_AOT_COMPILE": "0",
        CUBLAS: ":16:8 (:4096:8 on compute capability 8.x)",
        "NCCL_ALGO": "allreduce:tree" if release < (0, 31) else "ring,tree;allreduce:tree",
        "NCCL_PROTO": "Simple",
        "NCCL_LAUNCH_MODE": "GROUP",
        "NCCL_COLLNET_ENABLE": "0",
        "NCCL_NVLS_ENABLE": "0",
        "NCCL_P2P_NET_DISABLE": "1",
        "NCCL_MIN_NCHANNELS": "1",
        "NCCL_MAX_NCHANNELS": "1",
        "NCCL_NTHREADS": "1",
        "NCCL_SOCKET_NTHREADS": "1",
    }


def sglang_pins(channels: str = "8") -> dict[str, str]:
    """Set by deterministic inference with tensor parallelism, on an NVIDIA GPU."""
    return {
        "NCCL_ALGO": "allreduce:tree",
        "NCCL_MIN_NCHANNELS": channels,
        "NCCL_MAX_NCHANNELS": channels,
    }


WATCHED = frozenset(
    [
        *startup.INDUCTOR_VARIABLES,
        *startup.NO_COMPILE_VARIABLES,
        *verl_driver_pins(""),
        *verl_process_pins(""),
        *vllm_pins((0, 0)),
        *("TORCHDYNAMO_DISABLE", "VERL_SEED", FLASH_CROSS_ENTROPY, SGLANG_CHANNELS),
    ]
)
_ON_IF_ONE = (INDUCTOR_DETERMINISTIC, *startup.NO_COMPILE_VARIABLES)


@dataclass(frozen=True)
class Assignment:
    value: str
    by: str

    @property
    def is_users(self) -> bool:
        return self.by not in (VERL, VLLM, SGLANG)


@dataclass(frozen=True)
class Environment:
    """Every assignment of each watched variable, in order. The last one wins."""

    history: Mapping[str, tuple[Assignment, ...]] = field(default_factory=dict)

    def then(self, values: Mapping[str, str], by: str) -> "Environment":
        history = dict(self.history)
        for name in sorted(WATCHED & values.keys()):
            history[name] = (*history.get(name, ()), Assignment(values[name], by))
        return Environment(history)

    @property
    def values(self) -> dict[str, str]:
        return {name: assignments[-1].value for name, assignments in self.history.items()}

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """The variables that the user sets or that two parties set differently."""
        for name, (*earlier, last) in sorted(self.history.items()):
            beaten = [each for each in earlier if not _agree(each.value, last.value)]
            is_users = any(each.is_users for each in (*earlier, last))
            if is_users or beaten or name == BATCH_INVARIANT:
                over = "".join(f", over {_shown(each.value)} from {each.by}" for each in beaten)
                yield name, _shown(last.value), last.by + over

    def lost(self) -> Iterator[str]:
        for name, (*earlier, last) in sorted(self.history.items()):
            users = [each for each in earlier if each.is_users]
            if users and not _agree(users[-1].value, last.value):
                yield (
                    f"{name}={_shown(users[-1].value)}, from {users[-1].by}, is lost: "
                    f"{last.by} sets {_shown(last.value)}."
                )

    def hazards(self, *, deterministic: bool) -> Iterator[str]:
        """The user's values that stand, and work against determinism."""
        values = {name: text for name, text in self.values.items() if not unknown.cause(text)}
        for name in _ON_IF_ONE:
            if values.get(name, "").lower() not in ("", "0", "1", "false"):
                yield f"{name}={_shown(values[name])} has no effect: only 1 turns it on."
        if not deterministic:
            return
        if CUBLAS in values and not values[CUBLAS].startswith(_DETERMINISTIC_CUBLAS):
            safe = " or ".join(_DETERMINISTIC_CUBLAS)
            yield f"{CUBLAS}={_shown(values[CUBLAS])} is not a deterministic setting; use {safe}."
        if values.get("PYTHONHASHSEED") == "random":
            yield "PYTHONHASHSEED=random gives each run another order of sets of strings."


def inherited(variables: Mapping[str, str], shell: Mapping[str, str]) -> Environment:
    """What a process starts with. `shell` has the variables of the shell that runs maskcheck."""
    ours = {name: value for name, value in variables.items() if shell.get(name) == value}
    theirs = {name: value for name, value in variables.items() if name not in ours}
    return Environment().then(ours, "this shell").then(theirs, "the launch")


def _agree(given: str, winner: str) -> bool:
    # NCCL ignores case. A pin may go on to say where it differs.
    return given.lower() in (winner.lower(), winner.partition(" (")[0])


def _shown(value: str) -> str:
    return unknown.shown(value)[:80] or '""'

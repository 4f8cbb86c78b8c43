"""The question that the oracle is asked about one vLLM engine."""

import importlib.metadata
import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from maskcheck.config import compilation, unknown
from maskcheck.config.engine import Launcher, Vllm
from maskcheck.config.environment import BATCH_INVARIANT
from maskcheck.config.keys import DETERMINISM, DEVICE, EAGER
from maskcheck.errors import CannotCheck
from maskcheck.oracle import startup
from maskcheck.oracle.determinism import SECTION, section

FIXED_IN = ".".join(map(str, startup.FIXED_IN))
VARIABLE_OF = {option: name for name, (option, _) in startup.INDUCTOR_VARIABLES.items()}
_DECISIVE_VARIABLES = (
    *startup.NO_COMPILE_VARIABLES,
    *(name for option, name in VARIABLE_OF.items() if option not in startup.SILENCED),
)
HIDDEN_FLAG = "the launcher"
"""As a guess: the launcher builds vLLM's config where Inductor's flag is off."""
ASCEND_COMPILER = "vllm-ascend's own compiler"
_INTEGER_VARIABLES = (BATCH_INVARIANT, VARIABLE_OF["triton.multi_kernel"])


@dataclass(frozen=True)
class Release:
    version: tuple[int, int]
    label: str
    origin: str
    is_assumed: bool = False


def release_for(engine: Vllm, otherwise: Release) -> Release:
    """The release that a launch names wins over any but that of `--engine`."""
    if engine.release is None or otherwise.origin == "--engine":
        return otherwise
    return release(f"vllm=={engine.release}", "the launch")


def release(engine: str | None, origin: str = "--engine") -> Release:
    """The vLLM release that `--engine` names, or the one to assume."""
    if engine is None:
        try:
            engine, origin = f"vllm=={importlib.metadata.version('vllm')}", "installed here"
        except importlib.metadata.PackageNotFoundError:
            origin = "assumed; name yours with --engine vllm==VERSION"
            return Release((0, 31), f"vLLM before {FIXED_IN}", origin, is_assumed=True)
    found = re.fullmatch(r"(?i)\s*vllm\s*==\s*v?((\d{1,4})\.(\d{1,4})(?!\d)[\w.+]*)\s*", engine)
    if not found:
        raise CannotCheck(f"--engine should look like vllm==0.30.0, not {engine!r}")
    return Release((int(found[2]), int(found[3])), f"vLLM {found[1]}", origin)


@dataclass(frozen=True)
class Question:
    engine: Vllm
    vllm: Release
    merged: bool

    @property
    def unknowns(self) -> dict[str, str]:
        """The switches and variables that could change the verdict, and what each depends on."""
        variables = self.engine.environment.values
        given = {**self.engine.switches, **{n: variables.get(n) for n in _DECISIVE_VARIABLES}}
        given[DEVICE] = self.engine.on_ascend
        causes = {name: cause for name, value in given.items() if (cause := unknown.cause(value))}
        if self.engine.launcher is Launcher.UNKNOWN:
            causes[HIDDEN_FLAG] = "where it turns determinism on"
        return causes

    @property
    def worst_guesses(self) -> dict[str, bool]:
        """The values of the unknowns that come nearest to failing."""
        harmless = (EAGER, DEVICE, *startup.NO_COMPILE_VARIABLES)
        return {name: name not in harmless for name in self.unknowns}

    def deciding_unknown(self) -> str | None:
        """An unknown on which the verdict hangs. None if every guess gives the same verdict."""
        worst = self.worst_guesses
        starts = self.starts(worst)
        for count in range(1, len(worst) + 1):
            for flipped in itertools.combinations(worst, count):
                if self.starts(worst | {name: not worst[name] for name in flipped}) != starts:
                    return flipped[0]
        return None

    def with_determinism(self) -> "Question":
        """The same launch, with determinism turned on."""
        switches = {**self.engine.switches, DETERMINISM: True}
        return replace(self, engine=replace(self.engine, switches=switches))

    def state(self, guesses: Mapping[str, bool]) -> startup.Startup:
        """The oracle's answer, with some switches or variables taken to be on or off."""
        switches = {DETERMINISM: True, EAGER: False, **self.engine.switches, **guesses}
        variables = {
            name: text
            for name, text in self.engine.environment.values.items()
            if not unknown.cause(text) and (name not in _INTEGER_VARIABLES or is_integer(text))
        }
        for name in guesses.keys() & _DECISIVE_VARIABLES:
            variables.pop(name, None)
            if guesses[name]:
                variables[name] = "pad_mm" if "AUTOHEURISTIC" in name else "1"
        state = startup.resolve(
            self.engine.config,
            vllm=self.vllm.version,
            full_determinism=bool(switches[DETERMINISM]),
            enforce_eager=bool(switches[EAGER]),
            merged=self.merged,
            environment=variables,
            flag_is_hidden=guesses.get(HIDDEN_FLAG, self.engine.launcher is Launcher.VERL),
        )
        if guesses.get(DEVICE, self.engine.on_ascend is True):
            # It takes Inductor's pattern matcher, and never reaches the parts that benchmark.
            return replace(state, not_compiled=ASCEND_COMPILER, conflicts=(), silenced=())
        return state

    def starts(self, guesses: Mapping[str, bool]) -> bool:
        state = self.state(guesses)
        return state.starts and not rejection(self, state)


def is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?\d{1,9}\s*", text))


def rejection(question: Question, state: startup.Startup) -> tuple[str, str] | None:
    """A value of the wrong type, which stops the engine whether or not it is deterministic."""
    engine, config = question.engine, question.engine.config
    if engine.rejected:
        return engine.rejected
    for name, text in engine.environment.values.items():
        if name in _INTEGER_VARIABLES and not unknown.cause(text) and not is_integer(text):
            return f"{name} is read as a number, and is {text[:80]!a}", "set it to 0 or 1"
    is_merged = question.merged and engine.switches.get(DETERMINISM, True)
    if config.get(SECTION, {}) is None and not is_merged:
        return f"vLLM does not accept null for {SECTION}", "remove the key, or write {}"
    if (strange := strange_key(question)) and fields_are_known(question.vllm):
        return f"{question.vllm.label} has no {strange!a} in its compilation config", "remove it"
    # These two modes go through torch.compile(options=...), which checks types. Mode 3 does not.
    mode = startup.mode(config)
    if state.not_compiled or mode not in (1, 2):
        return None
    for name, value in section(config).items():
        if isinstance(startup.INDUCTOR_DEFAULTS.get(name), bool) and not isinstance(value, bool):
            reason = f"In mode {mode}, torch.compile does not accept {json.dumps(value)} for {name}"
            return reason, "write true or false"
    return None


def is_unknown_on_ascend(question: Question) -> bool:
    """Whether the engine may run on Ascend, and goes round vllm-ascend's own compiler."""
    engine, config = question.engine, question.engine.config
    if not engine.on_ascend or startup.not_compiled(config, engine.switches.get(EAGER) is True):
        return False
    return config.get("backend") == "inductor" or startup.mode(config) in (1, 2)


def strange_key(question: Question) -> str | None:
    return next((str(k)[:80] for k in question.engine.config if k not in compilation.FIELDS), None)


def fields_are_known(vllm: Release) -> bool:
    first, last = compilation.FIELDS_KNOWN_FOR
    return first <= vllm.version <= last and not vllm.is_assumed

"""The command line. This imports next to nothing, so that `--help` is quick."""

import argparse
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from maskcheck._version import __version__
from maskcheck.config import command as config
from maskcheck.gap import command as gap

_TARGET = "package.module:name, path/to/file.py:name, a URL, or a bundled name such as fast"
_DESCRIPTION = """\
Checks the code between logits and a token: samplers, servers, structured
output and trainers' log-probs. It gives a pass, or the smallest input on
which the code is wrong."""
_EXAMPLES = """\
examples:
  a sampler  maskcheck check keep-mask mysampler:keep_mask
  a server   maskcheck check server llama-server
  a trainer  maskcheck gap batch.pt
  a schema   maskcheck check json-schema xgrammar --schema schema.json

Exit status: 0 nothing new found; 1 a finding; 2 could not check."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"maskcheck: {message} (see `{self.prog} --help`)\n")


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _number_pair(text: str) -> tuple[str, float]:
    key, value = _pair(text)
    try:
        if math.isfinite(float(value)):
            return key.replace("-", "_"), float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{value!r} is not a number")


def _limit(text: str) -> tuple[str, float]:
    _, value = _number_pair(text.removesuffix("%"))
    return text.partition("=")[0], value / 100 if text.endswith("%") else value


def _one(metavar: str, kind: Callable[[str], Any], text: str) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": text, "default": argparse.SUPPRESS}


def _many(dest: str, metavar: str, kind: Callable[[str], Any], text: str) -> dict[str, Any]:
    return {**_one(metavar, kind, f"{text}; may be repeated"), "dest": dest, "action": "append"}


# Each `dest` is the name of an option in `runner.options`.
_OPTIONS = {
    "examples": _one("N", int, "cases to generate (default: set by the contract and profile)"),
    "seed": _one("S", int, "default: 0, or a fresh one under --profile nightly"),
    "profile": _one("quick|nightly", str, "nightly runs 20 times the cases, and larger ones"),
    "budget": _one("SECONDS", float, "stop searching after about this long"),
    "jobs": _one("N", int, "checks to run at once (default: one a core, up to 8; 1 with a GPU)"),
    "device": _one("DEVICE", str, "cpu, cuda:N, xpu, mps... (default: cuda if there is a GPU)"),
    "world-size": _one("N", int, "ranks of a sharded contract (default: 3); NCCL on as many GPUs"),
    "timeout": _one("SECONDS", float, "the longest that one call may take (default: 60)"),
    "report": _one("DIR", Path, "write reports there, and each finding's case to DIR/cases"),
    "convention": _many("conventions", "KEY=VALUE", _pair, "pin a convention"),
    "domain": _many("domain", "KEY=VALUE", _pair, "declare the input that the target supports"),
    "keyword": _many(
        "keywords", "KEYWORD=NAME", _pair, "pass a keyword under your name, as in temperature=temp"
    ),
    "unrelated": _many("unrelated", "NAME", str, "this parameter is none of the keywords"),
    "property": _many("properties", "ID", str, "check only this property, even a strict one"),
    "known": _many("known", "FILE", Path, "excuse the known findings in this file"),
    "corpus": _many("corpus", "PATH", Path, "run these stored cases before the search"),
    "no-corpus": {"dest": "shipped", "action": "store_false", "help": "skip the shipped cases"},
    "lift": {
        "action": "store_true",
        "help": "load just the target, from a module that will not import",
    },
    "logits": _one("FILE", Path, "take rows from recorded logits: .npy, .npz, .safetensors, .pt"),
    "tensor": _one("NAME", str, "the tensor to read, if the logits file holds several"),
    "at": _many(
        "at", "NAME=VALUE", _number_pair, "run recorded logits, or those of a diff, at this value"
    ),
}
_EVERY = ("device", "world-size", "timeout", "report")
_LOADING = ("lift", "keyword", "unrelated")
_SEARCH = ("examples", "seed", "profile", "budget")
_STORED = ("known", "corpus", "no-corpus")
_RECORDED = ("logits", "tensor", "at")


def report_folder_in(argv: Sequence[str]) -> Path | None:
    """The value of --report, in a command line that may be wrong in other ways."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--report", type=Path, nargs="?")
    folder: Path | None = parser.parse_known_args(argv)[0].report
    return folder


def may_name_an_input(argv: Sequence[str]) -> bool:
    """Whether it has a flag that only a contract can have declared, or with --help."""
    flags = {word[2:].partition("=")[0] for word in argv if word.startswith("--")}
    takes_inputs = not {"check", "replay"}.isdisjoint(argv[:1])
    own = {*_OPTIONS, "verbose", "target", "contract", "issue"}
    return takes_inputs and ("-h" in argv or not flags <= own)


def _add_inputs(command: argparse.ArgumentParser, *, for_cases: bool) -> None:
    from maskcheck import registry

    declared: dict[str, tuple[str, str]] = {}
    for inputs in filter(None, (contract.inputs for contract in registry.contracts())):
        names = inputs.names if for_cases else inputs.replayed
        declared = {name: inputs.help.get(name, ("TEXT", "")) for name in names} | declared
    for name, (metavar, text) in declared.items():
        command.add_argument(f"--{name.replace('_', '-')}", **_one(metavar, str, text))
    command.set_defaults(inputs=tuple(declared))


def build_parser(with_inputs: bool = True) -> argparse.ArgumentParser:
    """The flags for inputs take a while, since every contract must be imported to find them."""
    parser = _Parser(
        prog="maskcheck",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"maskcheck {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, *options: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}")
        for option in options:
            sub.add_argument(f"--{option}", **_OPTIONS[option])
        return sub

    run = command(
        "run", "check maskcheck.fast and each installed engine", *_SEARCH, "jobs", *_EVERY, *_STORED
    )
    for flag, what in (("--contract", "contract"), ("--target", "bundled target")):
        text = f"only this {what}; may be repeated"
        run.add_argument(flag, metavar="NAME", action="append", default=[], help=text)

    judged = (*_LOADING, "convention", "domain", "property")
    brought = (*_STORED, *_RECORDED)
    text = "check one function, class or server against a contract"
    check = command("check", text, *judged, *_SEARCH, *_EVERY, *brought)
    check.add_argument("contract", metavar="CONTRACT", help="see `maskcheck list`")
    check.add_argument("target", metavar="TARGET", help=_TARGET)

    replay = command("replay", "run stored cases again, with no search", *judged, *_EVERY, "known")
    text = "case files or folders (default: the shipped corpus)"
    replay.add_argument("paths", metavar="PATH", nargs="*", type=Path, help=text)
    replay.add_argument("--target", help=f"{_TARGET} (default: maskcheck.fast)")
    text = "only the cases of this contract; may be repeated"
    replay.add_argument("--contract", metavar="NAME", action="append", default=[], help=text)

    text = "print a report on one failing case, to paste upstream; nothing is sent"
    replay.add_argument("--issue", action="store_true", help=text)

    if with_inputs:
        _add_inputs(check, for_cases=True)
        _add_inputs(replay, for_cases=False)

    for sub in (run, check, replay):
        text = "also show what the cases reached, and each known finding in full"
        sub.add_argument("-v", "--verbose", action="store_true", help=text)

    text = "find the smallest input on which two targets differ"
    diff = command("diff", text, *_LOADING, "domain", *_SEARCH, *_EVERY, *_RECORDED)
    diff.add_argument("contract", metavar="CONTRACT", help="see `maskcheck list`")
    diff.add_argument("targets", metavar="TARGET", nargs=2, help=_TARGET)
    diff.add_argument("--exact", action="store_true", help="exit 1 for ties and rounding too")
    text = "exit 1 above this, such as nats.p99=0.05 or lost=0.1%%"
    diff.add_argument("--limit", **_many("limits", "MEASURE=VALUE", _limit, text))

    dump = command("gap", "measure and explain the gap between rollout and trainer log-probs")
    gap.add_arguments(dump)
    dump.add_argument("--limit", **_many("limits", "MEASURE=VALUE", _limit, text))

    text = "say whether a verl or vLLM launch will start in deterministic mode"
    config.add_arguments(command("config", text))

    probe = command("probe", "write a tiny model whose logits are known, for a server to load")
    probe.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    text = "the number of tokens, such as 151936 (default: 1024)"
    probe.add_argument("--vocabulary", metavar="N", type=int, help=text)
    text = "also write a draft model for speculation, to DIR/draft"
    probe.add_argument("--draft", action="store_true", help=text)
    text = "write the model that recites its prompt, for a check with --schema or --grammar"
    probe.add_argument("--echo", action="store_true", help=text)

    listing = command("list", "show contracts, properties, conventions, domains and engines")
    listing.add_argument("contracts", metavar="CONTRACT", nargs="*", help="only these")
    return parser

"""The command's arguments. Every command imports this module, so the work is imported in `run`."""

import argparse
import os
import shlex


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="LAUNCH",
        help="a launch script, a verl or vLLM config, Hydra's overrides.yaml, or - for standard "
        "input; or Hydra overrides; or, after --, a command",
    )
    parser.add_argument(
        "arguments",
        nargs="*",
        default=[],
        metavar="ARGUMENT",
        help="the script's arguments, or more overrides",
    )
    parser.add_argument(
        "--engine",
        metavar="vllm==VERSION",
        help="the release whose defaults apply (default: that of the launch's image, the "
        "installed one, or one before 0.32)",
    )
    parser.add_argument(
        "--merged",
        action="store_true",
        help="the launcher applies the determinism merge before it starts the engine",
    )
    parser.add_argument(
        "--verl-config",
        metavar="FOLDER",
        help="verl's trainer/config folder, or a checkout (default: that of the installed verl)",
    )


def run(args: argparse.Namespace) -> int:
    """Prints a verdict for each engine. Returns 1 if one would not start, 2 if in doubt."""
    from maskcheck.config import folders, question, scripts, sources, summary
    from maskcheck.errors import CannotCheck

    release = question.release(args.engine)
    verl_folder = folders.named_folder(args.verl_config) if args.verl_config else None
    words = [args.file, *args.arguments]
    try:
        found = sources.read(words, scripts.Options(verl_folder, _invocation(args)))
        return summary.show(found, release, merged=args.merged)
    except (CannotCheck, RecursionError) as error:
        problem = str(error) if isinstance(error, CannotCheck) else "it is nested too deeply"
        name = "standard input" if args.file == "-" else args.file
        raise CannotCheck(
            f"{name}: {problem}" if sources.names_a_file(words) else problem
        ) from None


def _invocation(args: argparse.Namespace) -> str:
    """This command with its options, for a script to run from any folder."""
    words = ["maskcheck", "config"]
    if args.engine:
        words += ["--engine", args.engine]
    if args.merged:
        words.append("--merged")
    if args.verl_config:
        words += ["--verl-config", os.path.abspath(args.verl_config)]
    return shlex.join(words)

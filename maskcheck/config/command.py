"""The command's arguments. Every command imports this module, so the work is imported in `run`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a compilation config or a verl config, as JSON or YAML"
    )
    parser.add_argument(
        "--engine",
        metavar="vllm==VERSION",
        help="the release whose defaults apply (default: the installed one, or one before 0.32)",
    )
    parser.add_argument(
        "--merged",
        action="store_true",
        help="the launcher applies the determinism merge before it starts the engine",
    )


def run(args: argparse.Namespace) -> int:
    """Prints a verdict for each engine in the file. Returns 1 if one would not start."""
    from maskcheck.config import document, launches, verdict
    from maskcheck.errors import CannotCheck

    release = verdict.release(args.engine)
    try:
        found = launches.find(document.read(args.file))
    except CannotCheck as error:
        raise CannotCheck(f"{args.file}: {error}") from None
    verdicts = [verdict.explain(launch, release, merged=args.merged) for launch in found]
    print("\n\n".join(each.text for each in verdicts))
    return 0 if all(each.starts for each in verdicts) else 1

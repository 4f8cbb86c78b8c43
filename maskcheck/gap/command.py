"""The command's arguments. Every command imports this module, so the work is imported in `run`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from maskcheck.gap.analysis import Gap


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        help="one batch of log-probs, padded or ragged: .safetensors, .pt, .npz or JSON Lines",
    )
    usual = "(default: the name that verl, TRL, OpenRLHF or slime uses)"
    for flag, what in (
        ("--rollout", "the log-probs that the rollout engine reported"),
        ("--trainer", "the log-probs that the trainer computed, before any update"),
        ("--mask", "the array that is 1 for each sampled token and 0 for padding"),
        ("--tokens", "the sampled token ids"),
    ):
        parser.add_argument(flag, metavar="NAME", help=f"{what} {usual}")
    parser.add_argument(
        "--clip",
        metavar="EPSILON",
        type=float,
        default=0.2,
        help="a token counts as clipped if its ratio is further than this from 1 (default: 0.2)",
    )
    parser.add_argument(
        "--report",
        metavar="DIR",
        type=Path,
        help="write reports there, with charts of the gap by position and by probability",
    )


def run(args: argparse.Namespace) -> tuple["Gap", list[str]]:
    """Gives the gap, and a message if its report could not be written."""
    if args.report is None:
        return _explain(args), []
    from maskcheck.gap import reports
    from maskcheck.report import files

    with files.under_way(args.report):
        gap = _explain(args)
    return gap, reports.finish(gap, args.report)


def _explain(args: argparse.Namespace) -> "Gap":
    from maskcheck.gap.analysis import explain_file
    from maskcheck.gap.names import Names

    names = Names(args.rollout, args.trainer, args.mask, args.tokens)
    # Of two limits on one figure, the tighter is the one that counts.
    limits = dict(sorted(getattr(args, "limits", []), reverse=True))
    return explain_file(args.file, names, limits, args.clip)

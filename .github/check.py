"""The GitHub Action's one check. `action.yml` passes its inputs in environment variables."""

import os
import secrets
import shlex
import subprocess
import sys
from pathlib import Path


def append(variable: str, text: str) -> None:
    """GitHub names a file for each thing that a step can hand back."""
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def refuse(reason: str) -> int:
    print(f"maskcheck: {reason}", file=sys.stderr)
    return 2


def main() -> int:
    contract, target = os.environ["CONTRACT"].strip(), os.environ["TARGET"].strip()
    if not (contract and target):  # GitHub does not enforce `required`.
        return refuse("the action needs the inputs `contract` and `target`")
    try:
        # Options that were pasted from a terminal may have its line continuations.
        options = shlex.split(os.environ["OPTIONS"].replace("\\\n", " "))
    except ValueError as error:
        return refuse(f"the input `options` cannot be read: {error}")

    # It names the artifact too, and no two artifacts of a run may have the same name.
    report = Path(f"maskcheck-report-{secrets.token_hex(4)}")
    append("GITHUB_OUTPUT", f"report={report}\n")
    command = ["maskcheck", "check", contract, target, *options, "--report", str(report)]
    status = subprocess.run([sys.executable, "-m", *command]).returncode
    if (summary := report / "summary.md").exists():
        append("GITHUB_STEP_SUMMARY", summary.read_text(encoding="utf-8"))
    return status


if __name__ == "__main__":
    sys.exit(main())

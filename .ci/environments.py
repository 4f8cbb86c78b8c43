"""The engines' environments, which `environments.yaml` declares.

python .ci/environments.py list
python .ci/environments.py install NAME FOLDER
"""

import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
_DECLARED = yaml.safe_load((ROOT / ".ci" / "environments.yaml").read_text())


@dataclass(frozen=True)
class Environment:
    install: str
    also: Sequence[str] = ()
    without: Sequence[str] = ()

    @property
    def engine(self) -> str:
        return Requirement(self.install).name


ENVIRONMENTS = {name: Environment(**keys) for name, keys in _DECLARED["environments"].items()}
MAIN_PACKAGES = _DECLARED["main"]


def _uv(*arguments: str | Path, given: str = "") -> str:
    command = [sys.executable, "-m", "uv", "--quiet", *map(str, arguments)]
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def _release(requirement: str) -> str:
    """The newest release that matches, such as `vllm==0.36.0`.

    Asked for it together with its requirements, a resolver would quietly take an older release
    whenever those cannot be met.
    """
    options = ("--no-deps", "--no-header", "--no-annotate", "--python", sys.executable)
    return _uv("pip", "compile", *options, "--refresh", "-", given=requirement).strip()


def install(environment: Environment, folder: Path) -> None:
    """Builds it anew, with the engine's own requirements and maskcheck's."""
    import torch

    shares_torch = torch.version.cuda is None
    left_out = [*environment.without, *(_DECLARED["cuda-only"] if shares_torch else ())]
    release = _release(environment.install)
    _uv("venv", "--clear", "--python", sys.executable, folder)
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as excludes:
        print(*left_out, sep="\n", file=excludes, flush=True)
        ours = ("--requirements", ROOT / "pyproject.toml", "--extra", "server")
        _uv("pip", "install", "--python", folder, "--excludes", excludes.name, *ours, release)
    if shares_torch:
        # The environment's own packages come first on the path.
        (own_packages,) = folder.glob("lib/python*/site-packages")
        (own_packages / "main-environment.pth").write_text(sysconfig.get_path("purelib"))
    print(f"Installed {release}, with {'the shared' if shares_torch else 'its own'} torch.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["list"]:
            print(*ENVIRONMENTS)
        case ["install", name, folder] if name in ENVIRONMENTS:
            install(ENVIRONMENTS[name], Path(folder))
        case _:
            sys.exit(__doc__)

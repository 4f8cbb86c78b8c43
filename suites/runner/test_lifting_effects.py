"""Lifting runs an import that is there for its effect, or says that it could not."""

import pytest

from maskcheck.kit import lift
from maskcheck.targets.lifting.left_out import survey

REGISTERS = "from eng.table import KERNELS, kernel\n@kernel\ndef fused(): return 7"
DISPATCHES = "from .table import KERNELS\ndef f(): return KERNELS[-1]()"
TABLE = "KERNELS = [lambda: 0]\ndef kernel(g): KERNELS.append(g)"
# In each package, f() is 7 only if an import that binds nothing of use has run.
FOR_EFFECT = {
    "relative": {"ops.py": f"from . import fused\n{DISPATCHES}"},
    "absolute": {"ops.py": f"import eng.fused\n{DISPATCHES}"},
    "of a name": {"ops.py": f"from eng.fused import fused as _fused\n{DISPATCHES}"},
    "at the end": {"ops.py": f"{DISPATCHES}\nfrom . import fused"},
    "guarded": {
        "ops.py": f"try:\n  from . import fused\nexcept ImportError:\n  pass\n{DISPATCHES}"
    },
    "in the package": {"__init__.py": "from . import fused, ops"},
    "in a helper's file": {"table.py": f"{TABLE}\nfrom . import fused"},
    "of a subpackage": {
        "ops.py": f"from . import more\n{DISPATCHES}",
        "more/__init__.py": "from ..fused import fused",
    },
    "in the function": {"ops.py": DISPATCHES.replace("return", "from . import fused; return")},
    "before a choice": {
        "ops.py": "from .table import KERNELS\nfrom . import fused\nf = KERNELS[-1]"
    },
    "that patches": {
        "ops.py": "def g(): return 0\nH = g\ndef f(): return g() + H()\nfrom . import fused",
        "fused.py": "from . import ops\nops.g = lambda: 7",
    },
}


def lift_from_package(folder, files):
    usual = {"__init__.py": "", "table.py": TABLE, "fused.py": REGISTERS, "ops.py": DISPATCHES}
    for name, text in {**usual, **files}.items():
        (folder / "eng" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "eng" / name).write_text(text)
    return lift(f"{folder}/eng/ops.py:f")


@pytest.mark.parametrize("name", FOR_EFFECT)
def test_an_import_for_its_effect_runs(name, tmp_path):
    lifted = lift_from_package(tmp_path, FOR_EFFECT[name])
    assert (list(survey(lifted).notes), lifted()) == ([], 7)


@pytest.mark.parametrize("name", ["relative", "guarded", "in the package", "in a helper's file"])
def test_an_import_for_its_effect_that_cannot_run_is_named(name, tmp_path):
    files = {**FOR_EFFECT[name], "fused.py": f"import needs_a_gpu\n{REGISTERS}"}
    lifted = lift_from_package(tmp_path, files)
    (note,) = survey(lifted).notes
    assert "fused" in note
    assert "No module named 'needs_a_gpu'" in note
    assert lifted() == 0


def test_another_package_is_imported_for_its_effect(tmp_path, monkeypatch):
    (tmp_path / "libraries").mkdir()
    (tmp_path / "libraries/sets_seven.py").write_text("import os\nos.environ['SEVEN'] = '7'")
    monkeypatch.syspath_prepend(tmp_path / "libraries")
    monkeypatch.setenv("SEVEN", "0")
    ops = "import os, sets_seven\ndef f(): return os.environ['SEVEN']"
    assert lift_from_package(tmp_path, {"ops.py": ops})() == "7"


@pytest.mark.parametrize(
    "ops",
    [
        f"from . import fused\n{DISPATCHES}\ndef other(): return fused.fused",
        f"from .fused import fused\n{DISPATCHES}\ndef other(): return fused",
        f"from .fused import *\n{DISPATCHES}",
    ],
)
def test_what_an_import_for_another_function_registers_runs(ops, tmp_path):
    lifted = lift_from_package(tmp_path, {"ops.py": ops})
    assert (list(survey(lifted).notes), lifted()) == ([], 7)


def test_an_import_by_a_call_is_named(tmp_path):
    ops = f"import importlib\nkept = importlib.import_module('.fused', __package__)\n{DISPATCHES}"
    (note,) = survey(lift_from_package(tmp_path, {"ops.py": ops})).notes
    assert note.endswith("ops.py:2")


def test_what_an_import_for_another_function_cannot_register_is_named(tmp_path):
    ops = f"from . import fused\n{DISPATCHES}\ndef other(): return fused.fused"
    fused = "from . import table\ntable.KERNELS.append(needs_a_gpu)"
    (note,) = survey(lift_from_package(tmp_path, {"ops.py": ops, "fused.py": fused})).notes
    assert note.endswith("fused.py:2")

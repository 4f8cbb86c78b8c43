"""--lift gives what an import would, for a file that cannot be imported."""

import shlex
import sys
import textwrap

import pytest
import torch

import maskcheck
from maskcheck.kit import CannotCheck, Unavailable, lift
from maskcheck.targets.lifting.left_out import survey

HEADER = "import needs_a_gpu, math\nraise SystemExit(needs_a_gpu.why)\n"

# In each file, f() is 7 after a true import.
FILES = {
    "helper and constant": "A = 3\ndef g(): return A + 4\ndef f(): return g()",
    "import beside a missing one": "def f(): return math.isqrt(49)",
    "branch not taken": "def f(gpu=False): return needs_a_gpu.seven() if gpu else 7",
    "annotation": "def f(x: needs_a_gpu.T = 7) -> Nowhere: return x",
    "value before it is rebound": "A = 3\nB = A + 1\nA = 30\ndef f(): return A // 10 + B",
    "value read by a helper before it is rebound": """
        A = 3
        def g(): return A
        B = g() + 1
        A = 30
        def f(): return B + A // 10""",
    "fallback for an import": """
        try:
            from needs_a_gpu import seven
        except ImportError:
            def seven(): return 7
        def f(): return seven()""",
    "table filled by statements": """
        T = {}
        T['a'] = 1
        T.update(b=2)
        for name in 'cd':
            T[name] = 2
        def f(): return sum(T.values())""",
    "table filled by a decorator": """
        T = []
        def register(n):
            def add(g):
                T.append(n)
                return g
            return add
        @register(3)
        def a(): pass
        @register(4)
        class B: pass
        def f(): return sum(T)""",
    "global set by a call": """
        A = None
        def init():
            global A
            A = 7
        init()
        def f(): return A""",
    "calls within calls": "T = [0]\ndef a(): T[0] = 7\ndef b(): a()\nb()\ndef f(): return T[0]",
    "calls in a circle": """
        A = 0
        def a(n):
            if n: b(n - 1)
        def b(n):
            global A
            A = 7
            a(n)
        OK = a(2)
        def f(): return A""",
    "alias": "T = {'a': [0]}\nc = T['a']\nd = c\nd[0] = 7\ndef f(): return T['a'][0]",
    "alias in a loop": "A, B = [], []\nfor t in (A, B): t.append(7)\ndef f(): return B[0]",
    "alias in a call": "T = [0]\ndef g():\n  t = T\n  t[0] = 7\ng()\ndef f(): return T[0]",
    "alias from a call": "T = [0]\ndef g(): return T\nt = g()\nt[0] = 7\ndef f(): return T[0]",
    "alias of a function": "T = []\ndef g(): T.append(7)\nh = g\nh()\ndef f(): return T[0]",
    "argument": """
        class C: n = 0
        def inner(c): c.n = 7
        def outer(c): return inner(c=c)
        OK = outer(C)
        def f(): return C.n""",
    "method": """
        class C:
            n = 0
            def load(self): self.n = 7
        c = C()
        OK = c.load()
        def f(): return c.n""",
    "constructor": "T = []\nclass C:\n  def __init__(s): T.append(7)\nC()\ndef f(): return T[0]",
    "class body": "T = []\nclass C: T.append(7)\ndef f(): return T[0]",
    "result of a mutator": "T = [7, 1]\nx = T.pop()\ndef f(): return T[-1]",
    "setattr": "class C: n = 0\nsetattr(C, 'n', 7)\ndef f(): return C.n",
    "globals": "A = B = 0\nglobals().update(A=3)\nglobals()['B'] = 4\ndef f(): return A + B",
    "registry of subclasses": """
        T = []
        class B:
            known = []
            def __init_subclass__(cls): cls.known.append(1)
        class Meta(type):
            def __init__(cls, *rest): T.append(2)
        class C(B): pass
        class D(C, metaclass=Meta): pass
        class E(D): pass
        def f(): return sum(B.known) + sum(T)""",
    "environment": """
        import os
        os.environ.setdefault('LIFTED_SEVEN', '7')
        def f(): return int(os.environ.pop('LIFTED_SEVEN', '0'))""",
    "later star import": "def isqrt(x): return 0\nfrom math import *\ndef f(): return isqrt(49)",
    "earlier star import": "from math import *\ndef isqrt(x): return 7\ndef f(): return isqrt(1)",
    "shadowed builtin": "def max(*a): return 7\ndef f(): return max(1, 2)",
    "star import": "from operator import *\ndef f(): return add(3, abs(-4))",
    "base class and dataclass": """
        from dataclasses import dataclass
        from typing import ClassVar
        class Base:
            def __call__(self): return self.n + self.m
            def on_gpu(self): return needs_a_gpu.run()
        @dataclass
        class F(Base):
            m: ClassVar[int] = 4
            n: int
        f = F(3)""",
    "metaclass that looks for ClassVar": """
        import sys
        from typing import ClassVar
        class Meta(type):
            def __init__(cls, *_):
                cls.n = 7 * ('ClassVar' in vars(sys.modules[cls.__module__]))
        class F(metaclass=Meta):
            m: ClassVar[int]
        def f(): return F.n""",
    "decorated function in a later table": """
        import functools
        @functools.cache
        def f(again=True): return T[0](False) if again else 7
        T = [f]""",
    "compiler that reads the globals": """
        def compiled(g):
            value = g.__globals__['A']
            return lambda: value
        A = 7
        @compiled
        def f(): return A""",
    "the last definition": "def f(): return 1\ndef f(): return 7",
    "main block": "A = 7\ndef f(): return A\nif __name__ == '__main__':\n    A = 1",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(HEADER + textwrap.dedent(text) + "\n")


@pytest.mark.parametrize("name", FILES)
def test_a_lifted_function_gives_what_an_imported_one_does(name, tmp_path):
    write(tmp_path, {"ops.py": FILES[name]})
    assert lift(f"{tmp_path}/ops.py:f")() == 7


@pytest.mark.parametrize("target", ["eng.layers.triton.ops:f", "eng/layers/triton/ops.py:f"])
def test_other_files_of_the_package_are_lifted_too(target, tmp_path, monkeypatch):
    ops = """
        import eng.consts
        from eng import A, envs
        from . import near
        from ...stars import *
        from beside import F
        def f():
            from ...consts import E
            return A, eng.consts.B, near.C, D, E, F, envs.G"""
    files = {
        "eng/__init__.py": "from .consts import A",
        "eng/consts.py": "A, B, E = 'abe'",
        "eng/stars.py": "__all__ = ['D']\nD = 'd'",
        "eng/envs.py": "def __getattr__(name): return name.lower()",
        "eng/layers/triton/near.py": "C = 'c'",
        "eng/layers/triton/ops.py": ops,
        "beside.py": "F = 'f'",
    }
    write(tmp_path, files)
    monkeypatch.chdir(tmp_path)
    assert "".join(lift(target)()) == "abcdefg"
    assert "eng" not in sys.modules


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="this torch has no TorchScript")
def test_torchscript_finds_its_helpers(tmp_path):
    source = """
        import torch
        def inner(x): return torch.relu(x)
        def outer(x): return inner(x) + 1
        @torch.jit.script
        def f(x: torch.Tensor) -> torch.Tensor: return outer(x)"""
    write(tmp_path, {"ops.py": source})
    assert lift(f"{tmp_path}/ops.py:f")(torch.tensor(6)) == 7


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("return SCALE", r"SCALE \(ops.py:4\) needs needs_a_gpu \(ops.py:1\) fails with ModuleNot"),
        ("try: return SCALE\n    except Exception: return True", "SCALE"),
        ("return TABLE['gpu']", "TABLE"),
        ("return set_by_another_module", "set_by_another_module"),
        ("return torch.ops.engine.kernel(row)", "kernel"),
        ("from ._C import kernel", r"no Python file for \._C"),
    ],
)
def test_what_is_missing_is_named_and_is_no_finding(body, named, tmp_path):
    top = "import torch\nSCALE = needs_a_gpu.scale()\nTABLE = {}\nTABLE['gpu'] = needs_a_gpu.run\n"
    write(tmp_path, {"ops.py": f"{top}def f(row, vocab_size):\n    {body}"})
    with pytest.raises(Unavailable, match=named):
        maskcheck.check("bitmask-valid", lift(f"{tmp_path}/ops.py:f"), report=tmp_path)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("ops.py:nothing", "has no 'nothing'"),
        ("ops.py:C", r"cannot be lifted: C \(ops.py:3\) needs needs_a_gpu"),
        ("absent.py:f", "there is no file"),
        ("absent.ops:f", "absent is not installed"),
        ("json.absent:f", "no such Python file"),
        ("broken.py:f", "SyntaxError"),
    ],
)
def test_a_target_that_cannot_be_lifted_says_why(target, message, tmp_path, monkeypatch):
    write(tmp_path, {"ops.py": "class C(needs_a_gpu.Base): pass", "broken.py": "def f(:"})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CannotCheck, match=message):
        lift(target)


@pytest.mark.parametrize(
    ("statement", "is_named"),
    [
        ("torch.set_default_dtype(torch.float64)", True),
        ("torch.backends.flag = True", True),
        ("setup()", True),
        ("done = torch.fill(T)", True),
        ("for name in 'AB': globals()[name] = 1", True),
        ("exec('T = [1]')", True),
        ("@torch.register('a')\ndef other(): pass", True),
        ("if T:\n    from math import *", True),
        ("T.append(1)", False),
        ("print(len(T))", False),
        ("other = torch.zeros(3)", False),
        ("if __name__ == '__main__': setup()", False),
    ],
)
def test_a_skipped_statement_that_may_matter_is_named(statement, is_named, tmp_path):
    top = "import torch\nT = []\ndef setup(): torch.manual_seed(0)\ndef f(): return T\n"
    write(tmp_path, {"ops.py": top + statement})
    notes = list(survey(lift(f"{tmp_path}/ops.py:f")).notes)
    assert [note.rpartition(" ")[2] in ("ops.py:7", "ops.py:8") for note in notes] == [
        True
    ] * is_named


def test_the_result_names_skipped_statements_behind_a_wrapper_and_an_import(tmp_path, capsys):
    files = {
        "eng/__init__.py": "",
        "eng/ops.py": "from .rows import right\ndef f(row, size): return right(row, size)",
        "eng/rows.py": textwrap.dedent(ROW_CHECKS) + "\ntorch.manual_seed(0)",
    }
    write(tmp_path, files)
    lifted = lift(f"{tmp_path}/eng/ops.py:f")
    maskcheck.check(
        "bitmask-valid",
        lambda row, vocab_size: lifted(row, vocab_size),
        examples=5,
        report=tmp_path,
    )
    assert "left out statements that may alter what it sees: rows.py:8" in capsys.readouterr().out


ROW_CHECKS = """
    import torch
    def bits(row): return (row[:, None] >> torch.arange(32, device=row.device) & 1).flatten()
    def right(row, vocab_size): return bool(bits(row)[:vocab_size].any())
    def wrong(row, vocab_size): return bool(bits(row).any())"""


def test_the_flag_is_suggested_and_the_replay_command_carries_it(cli, tmp_path):
    write(tmp_path, {"rows.py": ROW_CHECKS})
    words = ("check", "bitmask-valid", "rows.py:wrong", "--examples", 5)
    assert "Add --lift" in cli(*words).err
    found = cli(*words, "--lift")
    command = next(line for line in found.out.splitlines() if "maskcheck replay" in line)
    replayed = cli(*shlex.split(command.partition("maskcheck")[2]))
    assert (found.status, replayed.status) == (1, 1)


@pytest.mark.slow
@pytest.mark.ci
def test_diff_ranks_and_a_mixed_corpus_take_the_flag(cli, tmp_path):
    sharded = "from maskcheck.fast import vocab_parallel_sampling_keep_mask as f"
    write(tmp_path, {"rows.py": ROW_CHECKS, "sharded.py": sharded})
    few = ("--lift", "--examples", 5)
    assert cli("diff", "bitmask-valid", "rows.py:wrong", "fast", "--lift").status == 1
    assert cli("check", "sharded-keep-mask", "sharded.py:f", "--no-corpus", *few).status == 0
    assert cli("replay", "--target", "rows.py:right", "--lift").status == 0

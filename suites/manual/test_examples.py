"""The manual's Python examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]

STAND_INS = {
    "mytrainer.py": """
from maskcheck.fast import vocab_parallel_sampling_keep_mask as ours

def vocab_parallel_keep_mask(logits, vocab_size, group, active, chunk, **params):
    names = {"real_vocab_size": vocab_size, "tp_group": group, "active_rows": active}
    return ours(logits, chunk_size=chunk, **names, **params)
""",
    "engine/guided_decoder.py": """
import a_module_that_needs_a_gpu
import torch

def row_has_valid_token(row, vocab_size):
    bits = row[:, None] >> torch.arange(32, device=row.device) & 1
    return bool(bits.flatten()[:vocab_size].any())
""",
    "myserver.py": """
import json
from maskcheck.fast import apply_deterministic_inductor_defaults as ours

def apply_defaults(config):
    ours(config)

def build_engine_args(kwargs, full_determinism):
    kwargs["compilation_config"].setdefault("cudagraph_mode", "FULL_AND_PIECEWISE")
    if full_determinism:
        apply_defaults(kwargs["compilation_config"])
    return {"compilation_config": json.dumps(kwargs["compilation_config"])}
""",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists()


@pytest.mark.slow
@pytest.mark.ci
def test_the_wrappers_pass_on_stand_ins(cli, tmp_path):
    (tmp_path / "engine").mkdir()
    wrappers = {code.split()[1]: code for code in blocks("docs/how-to/wrappers.md", "python")}
    for name, code in {**STAND_INS, **wrappers}.items():
        (tmp_path / name).write_text(code)
    commands = "".join(blocks("docs/how-to/wrappers.md", "sh")).splitlines()
    runs = [cli(*shlex.split(command)[1:], "--examples", 20) for command in commands]
    assert [(run.status, run.err) for run in runs] == [(0, "")] * 4


def test_the_strategy_example_passes_and_fails_on_an_empty_mask():
    names = {}
    exec(blocks("docs/reference/python.md", "python")[-1], names)
    names["test_sampling_never_sees_nan"]()
    names["sampling_keep_mask"] = lambda logits, **filters: logits > torch.inf
    with pytest.raises(AssertionError):
        names["test_sampling_never_sees_nan"]()

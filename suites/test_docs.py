"""The docs' examples run, and their links and names hold."""

import re
import shlex
from pathlib import Path

import pytest
import torch

from maskcheck import registry

ROOT = Path(__file__).parent.parent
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


@pytest.mark.parametrize("name", [one.name for one in registry.contracts()])
def test_every_property_and_option_is_in_the_manual(name):
    manual, contract = "".join(page.read_text() for page in PAGES), registry.contract(name)
    words = [
        *(p.name for p in contract.properties),
        *contract.conventions.options,
        *contract.domain.options,
    ]
    assert [word for word in words if not re.search(rf"[` ]{word}[`=]", manual)] == []


def test_the_first_sampler_fails_as_shown_and_passes_once_fixed(cli, tmp_path):
    buggy, fix, _ = blocks("docs/tutorial/getting-started.md", "python")
    (tmp_path / "mysampler.py").write_text(buggy)
    (tmp_path / "fixed.py").write_text(re.sub(r" *inside = .*\n", fix, buggy))
    failure = cli("check", "keep-mask", "mysampler:keep_mask", "--examples", 20, "--device", "cpu")
    assert (
        blocks("docs/tutorial/getting-started.md", "text")[0].rpartition("maskcheck")[0]
        in failure.out
    )
    assert "HINT" not in failure.out
    assert cli("check", "keep-mask", "fixed:keep_mask", "--examples", 200).status == 0


def test_the_recipes_pass_on_stand_ins(cli, tmp_path):
    (tmp_path / "engine").mkdir()
    wrappers = {code.split()[1]: code for code in blocks("docs/how-to/wrappers.md", "python")}
    for name, code in {**STAND_INS, **wrappers}.items():
        (tmp_path / name).write_text(code)
    commands = "".join(blocks("docs/how-to/wrappers.md", "sh")).splitlines()
    runs = [cli(*shlex.split(command)[1:], "--examples", 20) for command in commands]
    assert [(run.status, run.err) for run in runs] == [(0, "")] * 4


def test_the_strategy_example_passes_and_fails_on_an_empty_mask():
    names = {}
    exec(blocks("docs/reference/command-line.md", "python")[-1], names)
    names["test_sampling_never_sees_nan"]()
    names["sampling_keep_mask"] = lambda logits, **filters: logits > torch.inf
    with pytest.raises(AssertionError):
        names["test_sampling_never_sees_nan"]()

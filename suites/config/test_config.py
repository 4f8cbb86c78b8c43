"""`maskcheck config`, from the file to the exit status."""

import contextlib
import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from maskcheck.config import document, launches
from maskcheck.config.engine import Vllm
from maskcheck.errors import CannotCheck
from maskcheck.oracle import startup
from suites.config.samples import BOTH, SAFE, SECTION, verl


@pytest.mark.parametrize("engine", ["vllm==0.29.0", "vllm==0.30", "vLLM == 0.31.1rc1+cu130"])
def test_original_failure_and_its_fix(check, engine):
    status, text = check(verl(None, full_determinism=True), engine=engine)
    assert status == 1
    assert "benchmark_combo_kernel true (vLLM's default)" in text
    assert "full_determinism true (the file)" in text
    assert "enforce_eager false (assumed)" in text
    status, text = check(verl(None), "--merged", engine=engine)
    assert status == 0
    assert "benchmark_combo_kernel false (the merge)" in text


@pytest.mark.parametrize("engine", ["vllm==0.32.0", "vllm==0.100", "vllm==1.0"])
def test_later_releases_see_the_deterministic_option(check, engine):
    assert check({SECTION: {"deterministic": True}}, engine=engine)[0] == 0


def test_release_is_the_installed_one_or_an_old_one(check, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.path", [str(tmp_path)])
    assert "engine vLLM before 0.32 (assumed" in check({}, engine=None)[1]
    (tmp_path / "new/vllm-0.33.0.dist-info").mkdir(parents=True)
    (tmp_path / "new/vllm-0.33.0.dist-info/METADATA").write_text("Name: vllm\nVersion: 0.33.0\n")
    monkeypatch.setattr("sys.path", [str(tmp_path / "new")])
    assert "engine vLLM 0.33.0 (installed here)" in check(verl(None), engine=None)[1]


@pytest.mark.parametrize(
    "config",
    [
        verl(None, enforce_eager=True),
        verl(None, {"enforce_eager": True}, enforce_eager=False),
        verl(None, {"optimization_level": 0}),
        verl({"mode": "NONE"}),
        {"enforce_eager": True, "compilation_config": "{}"},
        {"enforce_eager": True},
        0,
    ],
)
def test_eager_starts_with_a_warning(check, config):
    status, text = check(config)
    assert status == 0
    assert "Warning: it would not start when compiled" in text


def test_determinism_off_starts_unless_the_option_turns_it_on(check):
    assert check(verl({SECTION: BOTH}, full_determinism=False))[0] == 0
    assert check(verl({SECTION: {"deterministic": True}}, full_determinism=False), "--merged")[0]
    status, text = check({SECTION: {"deterministic": False}})
    assert status == 0
    assert "results may vary" in text


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_explicit_true_and_true_is_kept_and_reported(check, form):
    status, text = check(verl(form({SECTION: BOTH})), "--merged", engine="vllm==0.35.0")
    assert status == 1
    assert "Conflict: the file turns on combo_kernels and benchmark_combo_kernel" in text
    assert "benchmark_combo_kernel true (the file)" in text


@pytest.mark.parametrize("names", [(), *(conflict.options for conflict in startup.CONFLICTS)])
def test_printed_fixes_work(check, names):
    options = dict.fromkeys(names, True)
    status, text = check({SECTION: options})
    assert status == 1
    for fix in re.findall(f"Fix: in {SECTION}, set (.*)\\.", text):
        options |= json.loads(f"{{{fix}}}")
    assert check({SECTION: options})[0] == 0


def test_notes_say_what_is_silently_off(check):
    options = {"benchmark_combo_kernel": False, "max_autotune": True, "triton.multi_kernel": 2}
    status, text = check({SECTION: options})
    assert status == 0
    assert "combo kernels stay off" in text
    assert "max_autotune is on, but" in text


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (verl(3), 'write {"mode": 3}'),
        (verl("0", enforce_eager=True), "verl's server fails"),
        (verl("null"), "verl's server fails"),
        (verl(0), 'verl reads 0 as "nothing set"'),
        ({SECTION: None, "mode": 0}, "does not accept null"),
        ({SECTION: {"combo_kernels": None}, "mode": 1}, "torch.compile does not accept null"),
    ],
)
def test_other_ways_not_to_start(check, config, reason):
    status, text = check(config)
    assert status == 1
    assert reason in text


def test_every_vllm_engine_in_the_file_is_judged(check):
    reward = verl({SECTION: BOTH})["actor_rollout_ref"]
    status, text = check(verl({SECTION: SAFE}) | {"reward": {"reward_model": reward}})
    assert status == 1
    assert "WILL START actor_rollout_ref" in text
    assert "WILL NOT START reward.reward_model.rollout" in text


CLEAN_JSON = json.dumps({SECTION: SAFE, "cache_dir": "a//b#c"}, indent="\t")
CLEAN_YAML = yaml.safe_dump({SECTION: SAFE})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", "\ufeff" + CLEAN_JSON.replace("\n", "\r\n")),
        ("a.json", f'// "a\n/* b\n */ {CLEAN_JSON} # c'),
        ("a.json", CLEAN_JSON.encode("utf-16")),
        ("a.json", json.dumps(CLEAN_JSON)),
        ("a.txt", repr({SECTION: SAFE})),
        ("a.yaml", "\ufeff# a\r\n" + CLEAN_YAML.replace("\n", " # b\r\n")),
        ("a.yaml", b"# caf\xe9\n" + CLEAN_YAML.encode()),
        ("a.yaml", f"{SECTION}:\n  <<: {BOTH}\n  benchmark_combo_kernel: no\n"),
    ],
)
def test_untidy_file_reads_as_a_clean_one(check, name, content):
    assert check(content, name=name) == check(CLEAN_YAML)


BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40)
)
BAD_FILES = [
    ("a.yaml", {SECTION: {"combo_kernels": "false"}}, "combo_kernels should be true or false"),
    ("a.yaml", verl(None, enforce_eager="false"), "rollout.enforce_eager should be true or false"),
    ("a.yaml", verl(None, full_determinism="${x}"), "--resolve"),
    ("a.yaml", {SECTION: {"benchmark_combo_kernels": False}}, "is it 'benchmark_combo_kernel'"),
    ("a.yaml", {SECTION: {"Combo-Kernel": False}}, "Combo-Kernel; is it 'combo_kernels'"),
    ("a.yaml", {"inductor_compile_configs": SAFE}, f"is it '{SECTION}'"),
    ("a.yaml", verl(None, enforce_eagre=True), "is it 'enforce_eager'"),
    ("a.yaml", verl(SAFE), f"belongs under {SECTION}"),
    ("a.yaml", verl(None, {SECTION: SAFE}), f"vllm.{SECTION} belongs under"),
    ("a.yaml", {SECTION: {"triton": {"multi_kernel": 1}}}, "flat keys"),
    ("a.yaml", {SECTION: {"triton.multi_kernel": "1"}}, "0, 1, 2 or 3"),
    ("a.yaml", {"mode": "off"}, "mode should be 0 to 3"),
    ("a.yaml", {"level": 0}, "'mode'"),
    ("a.yaml", verl(None, name="sglang"), "only vllm is known"),
    ("a.yaml", verl("{mode: 0}"), "compilation_config should be a mapping or a JSON string"),
    ("a.yaml", verl('{"mode": 0, "mode": 3}'), "'mode' is set twice"),
    ("a.yaml", [1], "should be a mapping"),
    ("a.yaml", "mode: 0\nb: {mode: 1}\n'mode': 3\n", "line 3: the key 'mode' is set twice"),
    ("a.json", '{"mode": 0,\n"m\\u006fde": 3}', "line 2: the key 'mode' is set twice"),
    ("a.json", '/*\n*/{"mode": 0\n"b": 1}', "line 3, column 1: not valid JSON"),
    ("a.json", '{"mode": 0,\n}', "a comma after the last item"),
    ("a.yaml", "a:\n  b:\xa01\n  c: 1\n", "line 3: not valid YAML"),
    ("a.yaml", "```yaml\na: 1\n```", "the line is '```yaml'"),
    ("a.yaml", "a:\n\tb: 1\n", "line 2: not valid YAML"),
    ("a.yaml", "a: !!python/object/apply:print []", "line 1: not valid YAML"),
    ("a.yaml", "a: 2025-13-45", "does not fit its type"),
    ("a.yaml", "a: 1\nb: \0", "line 2: a control character"),
    ("a.yaml", "", "empty"),
    ("a.yaml", "# nothing\n", "no settings"),
    ("a.yaml", "#" * (document.MAX_BYTES + 1), "256 KiB"),
    ("a.json", "[" * 100_000, "32 levels"),
    ("a.json", "[" * 33 + "]" * 33, "32 levels"),
    ("a.yaml", "a: " + "[" * 33 + "]" * 33, "32 levels"),
    ("a.yaml", "a: " + "[" * 100_000, "nest"),
    ("a.yaml", BOMB, "aliases expanded"),
    ("a.yaml", "a: &a {b: *a}", "contains itself"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES, ids=[b[2] for b in BAD_FILES])
def test_bad_file_gets_a_message_that_names_the_cause(check, name, content, cause):
    with pytest.raises(CannotCheck, match=f"{name}: .*{re.escape(cause)}"):
        check(content, name=name)


@pytest.mark.parametrize("engine", ["vllm", "sglang==1.0", "vllm>=0.30", "vllm==x"])
def test_bad_engine(check, engine):
    with pytest.raises(CannotCheck, match="--engine should look like"):
        check({}, engine=engine)


def test_unreadable_path(tmp_path):
    for path, cause in (tmp_path / "absent", "No such file"), (tmp_path, "directory"):
        with pytest.raises(CannotCheck, match=cause):
            document.read(str(path))


WORDS = st.sampled_from(
    [*BOTH, SECTION, "rollout", "engine_kwargs", "vllm", "compilation_config", "mode", "name", 1]
)
TREES = st.recursive(
    st.sampled_from([None, True, 0, 3, 1.5, "", "{}", "[]", "1.5", '"a"', "a"]),
    lambda inner: st.dictionaries(WORDS, inner, max_size=2) | st.lists(inner, max_size=1),
    max_leaves=4,
)


@settings(max_examples=100, derandomize=True)
@given(TREES, st.sampled_from([lambda tree: tree, verl, lambda tree: {"rollout": tree}]))
def test_any_document_gives_a_config_or_a_message(tree, wrap):
    with contextlib.suppress(CannotCheck):
        for engine in launches.find(wrap(tree)):
            assert isinstance(engine.config, dict) if isinstance(engine, Vllm) else engine.reason

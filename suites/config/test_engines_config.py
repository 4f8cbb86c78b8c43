"""The rules of `maskcheck config`, against the real torch, vLLM, SGLang and verl."""

import ast
import contextvars
import dataclasses
import importlib.metadata
import importlib.util
import os
import shlex
import sys
from pathlib import Path
from unittest import mock

import pytest
import yaml

from maskcheck.config import compilation, environment, question, serve
from maskcheck.config.environment import Environment
from maskcheck.errors import CannotCheck
from maskcheck.oracle import startup
from suites.config.against_bash import assert_read_as_bash_and_hydra_do
from suites.config.samples import FAILING, LAUNCH, ROLLOUT, SCRIPTS, SECTION
from suites.config.test_serve import FATAL_FILE, FLAGS
from suites.config.test_verdicts import lacking

pytestmark = pytest.mark.slow


def installed(package, file):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    return Path(importlib.metadata.distribution(package).locate_file(f"{package}/{file}"))


class StandIns(dict):
    """Global names, of which those that are not given are mocks."""

    def __missing__(self, name):
        builtins = vars(sys.modules["builtins"])
        return builtins[name] if name in builtins else self.setdefault(name, mock.MagicMock())


def variables_set_by(path, name, *arguments, before=(), **names):
    """What one real function does to the environment. All that it imports or calls is a mock."""
    (function,) = [n for n in ast.parse(path.read_bytes()).body if getattr(n, "name", "") == name]
    function.body = [node for node in function.body if not isinstance(node, ast.ImportFrom)]
    scope = StandIns(os=os, **names)
    exec(compile(ast.Module([function], []), path, "exec"), scope)
    with mock.patch.dict(os.environ, before, clear=True):
        scope[name](*arguments)
        return dict(os.environ)


@pytest.fixture
def torch_2_13():
    import torch

    if torch.__version__ < "2.13":
        pytest.skip("the variables are those of torch 2.13")
    return torch


@pytest.mark.parametrize("text", ["", "0", "1", "2", "true", "mixed_mm,pad_mm"])
def test_inductor_reads_each_variable_as_the_oracle_does(torch_2_13, monkeypatch, text):
    variables = dict.fromkeys(startup.INDUCTOR_VARIABLES, text)
    if not text.isdecimal():
        del variables["TORCHINDUCTOR_MULTI_KERNEL"]
    spec = importlib.util.spec_from_file_location(
        "fresh", installed("torch", "_inductor/config.py")
    )
    monkeypatch.setitem(sys.modules, "fresh", importlib.util.module_from_spec(spec))
    with mock.patch.dict(os.environ, variables):
        spec.loader.exec_module(sys.modules["fresh"])
    real, ours = sys.modules["fresh"].get_config_copy(), startup.options_from(variables)
    assert {name: real[name] for name in ours} == ours


def test_dynamo_turns_off_a_flag_that_only_inductor_has(torch_2_13):
    from torch._inductor import config as inductor

    seen = []

    def backend(graph, inputs):
        seen.append(inductor.deterministic)
        return graph

    with inductor.patch(deterministic=True):
        torch_2_13.compile(lambda x: x + 1, backend=backend)(torch_2_13.ones(1))
        assert [*seen, inductor.deterministic] == [True, False]


def test_vllm_does_not_see_a_flag_that_was_set_in_another_context(torch_2_13):
    """Ray runs an actor's `__init__` and each async method in contexts of their own."""
    installed("vllm", "")
    from vllm.config import CompilationConfig

    try:
        contextvars.copy_context().run(torch_2_13.use_deterministic_algorithms, True)
        assert torch_2_13.are_deterministic_algorithms_enabled()
        real = CompilationConfig().inductor_compile_config["benchmark_combo_kernel"]
    finally:
        contextvars.copy_context().run(torch_2_13.use_deterministic_algorithms, False)
    vllm = question.release(None).version
    ours = startup.resolve({}, vllm=vllm, full_determinism=True, flag_is_hidden=True)
    assert ours.values["benchmark_combo_kernel"].value is real is True


@pytest.fixture(scope="module")
def vllm_parser():
    installed("vllm", "")
    from vllm.engine.arg_utils import EngineArgs
    from vllm.platforms import current_platform
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    # The parser builds default configs, which ask for a device.
    with mock.patch.object(type(current_platform), "device_type", "cpu"):
        parser = EngineArgs.add_cli_args(FlexibleArgumentParser())
        parser.add_argument("--config")
        yield parser


@pytest.mark.parametrize("flags", [flags for flags, _ in FLAGS])
def test_flags_are_read_as_vllm_reads_them(vllm_parser, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    Path("fatal.yaml").write_text(FATAL_FILE)
    words = ["--seed", "0", *shlex.split(flags)]
    real = vllm_parser.parse_args(words)
    ours = serve.from_command(words, Environment(), lambda _: yaml.safe_load(FATAL_FILE))
    real_mode = real.compilation_config.mode
    if real_mode is None:
        real_mode = 3 if int(real.optimization_level) > 0 else 0
    assert (startup.mode(ours.config), ours.switches["enforce_eager"]) == (
        real_mode,
        real.enforce_eager,
    )
    options = ours.config.get(SECTION, {})
    real_options = real.compilation_config.inductor_compile_config
    assert real_options.items() >= options.items()
    assert real_options.get("benchmark_fusion") == options.get("benchmark_fusion")


@pytest.mark.parametrize("flags", ["-cc 3", "-cc.no_such_field=1", "--enforce-eager=false"])
def test_vllm_refuses_these_flags(vllm_parser, flags):
    with pytest.raises(SystemExit):
        vllm_parser.parse_args(flags.split())


def test_vllm_ignores_a_config_file_after_an_equals_sign(vllm_parser, tmp_path):
    (tmp_path / "a.yaml").write_text("enforce-eager: true")
    assert not vllm_parser.parse_args([f"--config={tmp_path}/a.yaml"]).enforce_eager


def test_no_switch_of_vllm_is_taken_to_have_a_value(vllm_parser):
    switches = [flag for flag, a in vllm_parser._option_string_actions.items() if a.nargs == 0]
    assert "--enforce-eager" in switches
    assert " ".join(filter(serve.TAKES_A_VALUE.fullmatch, switches)) == ""


def test_every_field_of_the_compilation_config_is_known(vllm_parser):
    from vllm.config import CompilationConfig

    assert {field.name for field in dataclasses.fields(CompilationConfig)} <= compilation.FIELDS


@pytest.mark.parametrize("name", [*startup.NO_COMPILE_VARIABLES, environment.BATCH_INVARIANT])
def test_variables_that_turn_compilation_off(vllm_parser, name):
    from vllm.config import VllmConfig

    with mock.patch.dict(os.environ, {name: "1"}):
        mode = VllmConfig().compilation_config.mode
    assert mode == (0 if name in startup.NO_COMPILE_VARIABLES else 3)


def test_batch_invariance_is_read_as_a_number(vllm_parser, monkeypatch):
    from vllm import envs

    monkeypatch.setenv(environment.BATCH_INVARIANT, "true")
    with pytest.raises(ValueError, match="int"):
        envs.environment_variables[environment.BATCH_INVARIANT]()


def test_pins_of_vllm(torch_2_13):
    from torch._inductor import config as inductor

    path = installed("vllm", "model_executor/determinism/batch_invariant.py")
    ours = environment.vllm_pins(question.release(None).version)
    with inductor.patch(batch_invariant=False):
        real = variables_set_by(
            path,
            "override_envs_for_invariance",
            before=dict.fromkeys(ours, "the user's"),
            current_platform=mock.Mock(is_rocm=lambda: False),
            pin_nccl_env=os.environ.update,
        )
        assert not inductor.deterministic
    # On most GPUs, a later step that needs one replaces this value with :16:8.
    assert real.pop(environment.CUBLAS) in ours.pop(environment.CUBLAS)
    assert real == ours


@pytest.mark.parametrize("size", [1, 2])
def test_pins_of_sglang(size):
    settings = mock.MagicMock(rl_on_policy_target=None, tp_size=size)
    real = variables_set_by(
        installed("sglang", "srt/arg_groups/attention_hook.py"),
        "handle_deterministic_inference",
        settings,
        resolving_view=lambda given: given,
        get_platform=lambda: mock.Mock(is_hip=False),
        envs=mock.Mock(**{f"{environment.SGLANG_CHANNELS}.get.return_value": 8}),
    )
    ours = serve.sglang_engine("", Environment(), deterministic=True, tp_size=size)
    assert real == ours.environment.values
    default = f"{environment.SGLANG_CHANNELS} = EnvInt(8)"
    assert default in installed("sglang", "srt/environ.py").read_text()


def test_pins_of_a_verl_process():
    ours = environment.verl_process_pins("7")
    kept = {environment.FLASH_CROSS_ENTROPY: "0"}
    real = variables_set_by(
        installed("verl", "workers/engine/utils.py"),
        "enable_full_determinism",
        7,
        before=dict.fromkeys(ours, "the user's") | kept,
        is_npu_available=False,
    )
    assert real == ours | kept


def test_pins_of_verls_driver():
    config = mock.MagicMock(**{f"{ROLLOUT}.seed": 7, "ray_kwargs.get.return_value": None})
    path = installed("verl", "trainer/main_ppo.py")
    real = variables_set_by(path, "run_ppo", config, mock.Mock(), is_cuda_available=False)
    assert real == environment.verl_driver_pins("7")


def test_verls_own_config(judge, script):
    stock = installed("verl", "trainer/config/ppo_trainer.yaml")
    with pytest.raises(CannotCheck, match="name is not set"):
        judge(stock)
    status, text = script(f"{LAUNCH} distillation.enabled=True")
    assert (status, text.count("WILL START")) == (0, 2)
    assert "NOT LAUNCHED reward.reward_model.rollout" in text
    recipe = FAILING.replace("verl.trainer", "verl.experimental.one_step_off_policy")
    assert script(recipe)[0] == 1


@pytest.mark.parametrize("engine", ["dp", "veomni", "torchtitan"])
def test_verl_takes_the_settings_that_are_named_as_lacking(judge, engine):
    installed("verl", "")
    command = [*FAILING.split(), f"model_engine={engine}", "algorithm.use_kl_in_reward=true"]
    named = lacking(judge("--", *command)[1])
    assert len(named) == 3
    assert lacking(judge("--", *command, *named)[1]) == []


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_every_script_on_verls_own_config(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_read_as_bash_and_hydra_do(path, tmp_path, installed("verl", "trainer/config"))

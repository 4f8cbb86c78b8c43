title: A deterministic rollout leaves benchmarking on
versions: 0.9.1
severity: option
default_path: false
reached_by: Rollouts on vLLM with `full_determinism`, which is off by default.
rating: fix
text: >-
  The rollout server passes vLLM no Inductor options, so vLLM's default decides, and turns on the
  benchmarking of combo kernels. Deterministic Inductor refuses that, so the engine cannot compile.
  vLLM 0.32 and later do so too, for [another reason](#verl-inductor-flag-is-lost). The module
  imports Ray, so this runs just the lines of `launch_server` that build the config.
reproduction:
  needs: verl>=0.9,<=0.9.1
  code: |
    import json
    import textwrap
    from importlib.metadata import distribution
    from types import SimpleNamespace

    file = distribution("verl").locate_file("verl/workers/rollout/vllm_rollout/vllm_async_server.py")
    source = file.read_text()
    start = source.index("        compilation_config = engine_kwargs.pop")
    lines = source[start : source.index("        args = {", start)]
    config = SimpleNamespace(full_determinism=True, cudagraph_capture_sizes=None)
    names = {"json": json, "engine_kwargs": {}, "self": SimpleNamespace(config=config)}
    exec(textwrap.dedent(lines), names)
    print(names["compilation_config"])  # -> {"cudagraph_mode": "FULL_AND_PIECEWISE"}

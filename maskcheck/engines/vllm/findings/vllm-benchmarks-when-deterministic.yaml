title: Benchmarking is on in deterministic mode
versions: 0.24.0, 0.29.0
severity: option
default_path: false
reached_by: Users who turn on torch's deterministic algorithms, and set neither combo key.
rating: fix
text: >-
  `CompilationConfig` turns on the benchmarking of combo kernels. Deterministic Inductor refuses to
  benchmark, so the engine cannot compile. The source of 0.30 and 0.31 has the same default. From
  0.32, vLLM looks at Inductor's flag, which fixes it for all but
  [verl](verl.md#verl-sets-no-combo-key).
reproduction:
  needs: vllm<0.32
  code: |
    import torch
    from vllm.config import CompilationConfig

    torch.use_deterministic_algorithms(True)
    print(CompilationConfig().inductor_compile_config["benchmark_combo_kernel"])  # -> True

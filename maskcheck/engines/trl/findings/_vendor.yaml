name: TRL
tracker: https://github.com/huggingface/trl/issues
text: >-
  On a GPU, TRL's helpers for log-probs and entropy call a Triton kernel, which ran here in Triton's
  interpreter. They fall back on torch elsewhere, and for input that the kernel does not take. The
  set-up block `helpers` loads that fallback without the file's imports.
setups:
  helpers: |
    import ast, os, types
    from importlib.metadata import distribution

    os.environ["TRITON_INTERPRET"] = "1"
    import torch
    from trl.kernels.logprob_entropy import selective_log_softmax_and_entropy as kernel

    tree = ast.parse(distribution("trl").locate_file("trl/trainer/utils.py").read_text())
    names = ("selective_log_softmax", "entropy_from_logits")
    tree.body = [node for node in tree.body if getattr(node, "name", "") in names]
    trl = types.SimpleNamespace(torch=torch, F=torch.nn.functional, is_triton_available=lambda: False)
    exec(compile(tree, "utils.py", "exec"), vars(trl))

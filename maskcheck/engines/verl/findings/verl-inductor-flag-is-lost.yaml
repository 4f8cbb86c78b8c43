title: Inductor's deterministic flag is lost in the Ray actor
known: []
versions: 0.9.1
severity: option
default_path: false
reached_by: Rollouts on vLLM 0.32 or later with `full_determinism`, which is off by default.
rating: duplicate
duplicate_of: verl-sets-no-combo-key
text: |-
  The rollout server turns determinism on in its actor's `__init__`, and builds vLLM's config in the
  async method `launch_server`. Inductor's flag is a `ContextVar`, and Ray runs the two in different
  contexts. So vLLM sees the flag off, and turns benchmarking on. verl then turns the flag on in
  each of vLLM's workers, which compile the model. The reproduction was run with Ray 2.61.0 and
  torch 2.13.

  verl's own `vLLMHttpServer` does the same. It was run in a Ray actor on a CPU, with no model, up
  to where it would start the engine. With `full_determinism`, vLLM 0.35.0 then chose these values:

  | also given | `benchmark_combo_kernel` |
  | --- | --- |
  | nothing | True, which deterministic Inductor refuses |
  | both combo keys, as maskcheck's merge sets them | False |
  | `"deterministic": true` in `inductor_compile_config` | False |
  | `TORCHINDUCTOR_DETERMINISTIC=1` in the actor's environment | False |
reproduction:
  needs: ray>=2.41
  code: |
    import os
    import pathlib
    import tempfile

    # These keep Ray on this machine. Without the file, it asks the clouds' metadata servers.
    home = tempfile.mkdtemp()
    pathlib.Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(HOME=home, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    import ray
    import torch


    @ray.remote
    class Server:
        def __init__(self):
            torch.use_deterministic_algorithms(True, warn_only=True)
            self.in_init = torch._inductor.config.deterministic

        async def launch_server(self):
            return self.in_init, torch._inductor.config.deterministic


    ray.init("local", _node_ip_address="127.0.0.1", include_dashboard=False, resources={"TPU": 0})
    print(ray.get(Server.remote().launch_server.remote()))  # -> (True, False)
    ray.shutdown()

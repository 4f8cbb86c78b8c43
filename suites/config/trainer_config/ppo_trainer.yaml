# The keys that the test scripts override, laid out as verl lays them out.
defaults:
  - model_engine: dp
  - rollout@actor_rollout_ref.rollout: rollout
  - reward@reward: reward
  - _self_

actor_rollout_ref:
  model: {path: null}
  actor:
    optim: {lr: 1e-6}
    fsdp_config: {full_determinism: false, seed: 42}
algorithm: {adv_estimator: gae}
data: {train_files: null, max_prompt_length: 512, max_response_length: 512}
distillation:
  enabled: false
  teacher_models:
    teacher_model:
      inference:
        name: ${actor_rollout_ref.rollout.name}
        enforce_eager: true
        engine_kwargs: {}
trainer: {logger: [console], experiment_name: test, nnodes: 1}
ray_kwargs:
  ray_init: {num_cpus: null}

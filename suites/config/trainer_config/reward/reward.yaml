reward_model:
  enable: false
  rollout: {name: "???", full_determinism: false, enforce_eager: true, engine_kwargs: {}}

defaults: [ppo_trainer, {override model_engine: megatron}, _self_]

# @package _global_
model_engine: dp

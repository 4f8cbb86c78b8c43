"""Writes batch.pt and logits.safetensors, which stand for your own dumps in the manual's commands.

The logits are random, and no model is run. The rollout samples at a temperature of 0.7 but reports
raw log-probs, so `maskcheck gap batch.pt` has a cause to find.
"""

import torch
from safetensors.torch import save_file

TEMPERATURE = 0.7
SEQUENCES, POSITIONS, VOCABULARY = 16, 64, 1000

torch.manual_seed(0)
logits = 3 * torch.randn(SEQUENCES, POSITIONS, VOCABULARY)
tokens = torch.distributions.Categorical(logits=logits / TEMPERATURE).sample()


def log_probs_of_tokens(scores):
    return scores.log_softmax(-1).gather(-1, tokens[..., None]).squeeze(-1)


batch = {
    "rollout_log_probs": log_probs_of_tokens(logits),
    "old_log_probs": log_probs_of_tokens(logits / TEMPERATURE),
    "response_mask": torch.ones_like(tokens),
    "responses": tokens,
}
torch.save(batch, "batch.pt")
save_file({"logits": logits[0].bfloat16()}, "logits.safetensors")

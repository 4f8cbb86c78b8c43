title: Entropy is computed in half precision
known: [verl-entropy-half-precision, verl-sharded-entropy-half-precision]
versions: 0.9.1
severity: option
default_path: false
reached_by: >-
  Callers that pass half-precision logits outside autocast. The default FSDP engine calls it under
  autocast.
rating: fix
text: >-
  The entropy is a difference of two large numbers in the logits' dtype. Both values here should be
  0.040. Autocast on a GPU runs `softmax`, `logsumexp` and `sum` in float32, which spares the FSDP
  engine all but [the division](#verl-log-probs-half-precision).
reproduction:
  needs: verl>=0.9,<0.10
  setup: [helpers]
  code: |
    logits = torch.tensor([[30.0, 25.0]])
    for entropy in (verl.entropy_from_logits, verl.vocab_parallel_entropy):
        print(f"{entropy(logits.bfloat16()).item():.3f} {entropy(logits).item():.3f}")
    # -> 0.125 0.040
    # -> 0.125 0.040

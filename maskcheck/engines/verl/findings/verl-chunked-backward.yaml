title: The chunked sharded entropy cannot go backward past one chunk
versions: 0.9.1
severity: option
default_path: false
reached_by: >-
  Megatron training with an entropy term in the loss, and `entropy_from_logits_with_chunking`. Both
  are off by default.
rating: fix
text: >-
  Each chunk's backward pass writes to its view of the logits, which the other chunks have saved. So
  autograd raises from 2,049 positions on.
reproduction:
  needs: verl>=0.9,<0.10
  setup: [helpers]
  code: |
    for positions in (2048, 2049):
        logits = torch.zeros(1, positions, 8, requires_grad=True).clone()
        try:
            verl.vocab_parallel_entropy_with_chunking(logits).sum().backward()
            print("fine")  # -> fine
        except RuntimeError as error:
            print("inplace operation" in str(error))  # -> True

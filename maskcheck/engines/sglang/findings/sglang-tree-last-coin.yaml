title: A tree rejects children that hold all the mass
versions: 1.0.1
severity: corner
default_path: false
reached_by: >-
  Speculative decoding on AMD's gfx95 cards. CUDA uses another kernel, which was not run.
rating: marginal
why: It takes a random number that comes once in about 16 million draws.
text: >-
  The two children's probabilities sum to 1 - 2^-24, so that uniform number rejects both. The kernel
  emits the last id, which is masked here.
reproduction:
  needs: sglang==1.0.1
  setup: [verify]
  code: |
    p = torch.tensor([0.0, 2.0, -torch.inf]).softmax(0)
    siblings = torch.tensor([[1, -1, -1]]), torch.tensor([[-1, 2, -1]])
    print(verify(tree, p, p * 0, [0, 1], LAST, 0.5, siblings))  # -> [2]

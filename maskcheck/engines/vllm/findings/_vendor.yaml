name: vLLM
tracker: https://github.com/vllm-project/vllm/issues
text: |-
  The top-k and top-p faults are in `apply_top_k_top_p_triton`. It searches for a pivot between a
  row's lowest and highest value, and keeps what lies strictly above it. On CUDA, vLLM 0.35 samples
  with FlashInfer where it can, and calls this function when the batch holds a greedy or a seeded
  request, when processed log-probs are asked for, and under speculative decoding. From 0.30, the
  function sends rows without top-k in batches of up to 64 to a split pipeline, and the other rows
  to one kernel. 0.29 sorts batches of fewer than 8 rows, and the sort has none of these faults.

  The kernels ran in Triton's interpreter. On a GPU, leave out the set-up block `interpreter`.
setups:
  interpreter: |
    import os

    os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="", VLLM_TARGET_DEVICE="cpu")
    from triton.runtime import interpreter as ti

    patch, splat = ti._patch_lang_core, ti.InterpreterBuilder.create_splat


    def patch_range(lang, scope):  # tl.range yields tensors
        patch(lang, scope)
        ints = lang.range
        scope.set_attr(lang, "range", lambda *args: map(ti._implicit_cvt, ints(*args)))


    def splat_bool(self, block, x):  # a scalar comparison is broadcast as a bool
        return splat(self, block, ti.TensorHandle(x.data, ti.tl.int1) if x.data.dtype == bool else x)


    ti._patch_lang_core, ti.InterpreterBuilder.create_splat = patch_range, splat_bool
  kept: |
    import torch
    from vllm.v1.sample.ops import topk_topp_triton as kernels

    device = "cuda" if torch.cuda.is_available() else "cpu"


    def kept(logits, k=None, p=None, rows=1):  # On a GPU, rows=65 keeps to this kernel.
        logits, k, p = (x and torch.tensor([x] * rows, device=device) for x in (logits, k, p))
        return kernels.apply_top_k_top_p_triton(logits, k, p)[0].isfinite().nonzero()[:, 0].tolist()
  split: |
    import torch
    from vllm.v1.sample.ops.topk_topp_triton import _apply_topp_split

    device = "cuda" if torch.cuda.is_available() else "cpu"
  input-batch: |
    import os

    os.environ.update(VLLM_TARGET_DEVICE="cpu", CUDA_VISIBLE_DEVICES="", TORCHDYNAMO_DISABLE="1")
    import torch
    from vllm.sampling_params import SamplingParams
    from vllm.v1.sample.sampler import Sampler
    from vllm.v1.worker.gpu_input_batch import CachedRequestState, InputBatch


    def add(batch, name, **keywords):
        params = SamplingParams(temperature=0, **keywords)
        batch.add_request(CachedRequestState(name, [0], [], params, None, ([],), 0, []))


    def batch_of(**requests):
        batch = InputBatch(2, 16, 16, torch.device("cpu"), 2, [16], [16], [1])
        for name, keywords in requests.items():
            add(batch, name, **keywords)
        batch.refresh_metadata()
        return batch


    def step(batch):  # Every request prefers token 0.
        batch.refresh_metadata()
        return Sampler()(torch.tensor([[2.0, 1.0]] * batch.num_reqs), batch.sampling_metadata)


    def tokens(batch):
        return dict(zip(batch.req_ids, step(batch).sampled_token_ids[:, 0].tolist()))
  verify: |
    import os

    os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="", VLLM_TARGET_DEVICE="cpu")
    from types import SimpleNamespace

    import torch
    import triton.language as tl
    from vllm.v1.worker.gpu.spec_decode import rejection_sampler_utils as kernels

    kernels.tldevice = SimpleNamespace(log1p=lambda x: tl.log(1 + x))
    NO = -torch.inf


    def verify(target, draft, drafts, seed=0, position=0, block=False):
        k, t = len(drafts), torch.tensor
        cache = SimpleNamespace(values=t([draft]), row_mapping=None)
        slots, request = torch.arange(k + 1), t([0])
        layout = t([0, k + 1]), position + slots, request, slots * 0, slots
        tokens, count = kernels.rejection_sample(
            t(target),
            cache,
            t([0, *drafts]),
            *layout,
            t([1.0]),
            t([seed]),
            k,
            use_block_verification=block,
        )
        return tokens[0, :count].tolist()

"""The manual's recipe that puts Sampler into transformers' `generate`, on a small random model."""

import pytest
import torch

from maskcheck.fast import Sampler
from suites.manual.test_examples import blocks

pytestmark = [pytest.mark.slow, pytest.mark.ci]  # Importing transformers' models takes seconds.

VOCAB, EOS, PAD, STEPS = 24, 22, 23, 12
PROMPTS = [[1, 2, 3, 4], [5], [6, 7]]


@pytest.fixture(scope="module")
def model():
    transformers = pytest.importorskip("transformers")
    config = transformers.GPT2Config(
        vocab_size=VOCAB, n_embd=16, n_layer=1, n_head=2, initializer_range=0.5,
        bos_token_id=EOS, eos_token_id=EOS, pad_token_id=PAD,
    )  # fmt: skip
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.GPT2LMHeadModel(config).eval()
    # Released models ship settings like these, and they must not reach the sampler's requests.
    model.generation_config.update(do_sample=True, top_k=2, repetition_penalty=5.0, num_beams=2)
    return model


def generated(model, prompts, requests, **options):
    names = {}
    exec(blocks("docs/how-to/generate.md", "python")[0], names)
    width = max(map(len, prompts))
    ids = torch.tensor([[PAD] * (width - len(prompt)) + prompt for prompt in prompts])
    inputs = {"input_ids": ids, "attention_mask": (ids != PAD).long()}
    whole = names["generate"](model, inputs, requests, max_new_tokens=STEPS, **options)
    rows = whole[:, width:].tolist()
    return [row[: row.index(EOS) + 1] if EOS in row else row for row in rows]


@torch.no_grad()
def decoded_alone(model, prompt, request):
    sampler, output = Sampler(VOCAB, 1, EOS), []
    sampler.admit(0, prompt, **request)
    while len(output) < STEPS and EOS not in output:
        logits = model(torch.tensor([prompt + output])).logits[:, -1]
        output += sampler.step([0], logits).tokens.tolist()
    return output


def test_each_row_gets_the_tokens_of_a_plain_loop(model):
    requests = [
        {"temperature": 1.5, "top_p": 0.95, "seed": 1, "min_tokens": STEPS},
        # If the padding were in its prompt, the penalty would hold back that token.
        {"temperature": 0, "repetition_penalty": 9.0, "logit_bias": {PAD: 12}},
        {"seed": 2, "frequency_penalty": 1.0, "min_tokens": 3, "logit_bias": {EOS: 100}},
    ]
    outputs = generated(model, PROMPTS, requests)
    assert outputs == [decoded_alone(model, *each) for each in zip(PROMPTS, requests, strict=True)]
    assert (len(outputs[0]), outputs[1][0], len(outputs[2])) == (STEPS, PAD, 4)


def test_a_greedy_request_gets_what_transformers_itself_gives(model):
    settings = {"do_sample": False, "num_beams": 1, "max_new_tokens": STEPS}
    theirs = model.generate(torch.tensor(PROMPTS[:1]), repetition_penalty=1.7, **settings)
    ours = generated(model, PROMPTS[:1], [{"temperature": 0, "repetition_penalty": 1.7}])
    assert ours == theirs[:, len(PROMPTS[0]) :].tolist()


def test_an_eos_token_id_among_the_options_is_the_one_that_min_tokens_holds_back(model):
    request = {"min_tokens": 3, "logit_bias": {5: 100, 6: 50}}
    assert generated(model, PROMPTS[:1], [request], eos_token_id=5) == [[6, 6, 6, 5]]


def test_a_request_with_no_token_left_ends(model):
    request = {"allowed_token_ids": [3], "bad_words": [[3, 3]]}
    assert generated(model, PROMPTS[:1], [request]) == [[3, EOS]]

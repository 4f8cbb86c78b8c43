"""Writes the probe as a Hugging Face folder and as a GGUF file."""

import json
from collections.abc import Sequence
from pathlib import Path

import gguf
import safetensors.numpy
import tokenizers

from maskcheck.probe import design, echo_weights, weights
from maskcheck.probe.weights import NORM_EPSILON, Model

# The prompt is the messages' text alone. Servers learn the format of a tool call from the rest.
_CHAT_TEMPLATE = """\
{%- if tools %}{% for tool in tools %}{{ tool | tojson }}{% endfor %}{% endif %}
{%- for message in messages %}{{ message['content'] or '' }}
{%- for call in message['tool_calls'] or [] %}
{%- if not loop.first %}{{ '\\n' }}{% endif %}
{{- '<tool_call>\\n{"name": "' + call['function']['name'] + '", "arguments": ' }}
{{- call['function']['arguments'] | tojson }}{{ '}\\n</tool_call>' }}
{%- endfor %}{% endfor %}"""

# How `transformers serve` is told that format.
_RESPONSE_TEMPLATE = {
    "defaults": {"role": "assistant"},
    "start_anchor_pattern": r"\Z",
    "fields": {
        "content": {"close": design.END, "content": "text", "content_args": {"strip": False}},
        "tool_calls": {
            "open_pattern": r"\s*<tool_call>",
            "close": "</tool_call>",
            "content": "json",
            "repeats": True,
            "transform": {"type": "function", "function": "{content}"},
        },
    },
}


def write_model(folder: Path, vocabulary: int, *, draft: bool = False, echo: bool = False) -> None:
    folder.mkdir(exist_ok=True)
    model = echo_weights.model(vocabulary) if echo else weights.model(vocabulary, draft)
    names = _token_names(vocabulary)
    _write_hugging_face(folder, model, names)
    _write_gguf(folder / "probe.gguf", model, names)


def _token_names(vocabulary: int) -> list[str]:
    """Each token as a byte-level BPE spells it."""
    characters = gguf.vocab.bytes_to_unicode()
    names = [f"<unused{index}>" for index in range(vocabulary)]
    for token, index in design.token_ids(vocabulary).items():
        names[index] = "".join(characters[byte] for byte in token)
    return names


def _only_merge(names: Sequence[str]) -> tuple[str, str]:
    """Loaders insist on a merge. No prompt has this one, so each byte of a prompt is a token."""
    return names[0], names[0]


def _write_hugging_face(folder: Path, model: Model, names: list[str]) -> None:
    shape, tensors = model
    by_name = {tensor.hugging_face_name: tensor.values for tensor in tensors}
    (folder / "model.safetensors").write_bytes(safetensors.numpy.save(by_name, {"format": "pt"}))

    ids = {name: index for index, name in enumerate(names)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ids, [_only_merge(names)]))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens([design.END, design.START])
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")

    special_ids = {"bos_token_id": ids[design.START], "eos_token_id": ids[design.END]}
    settings = {
        "config.json": {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "dtype": "float32",
            "vocab_size": len(names),
            "hidden_size": shape.hidden,
            "intermediate_size": shape.hidden,
            "num_hidden_layers": 1,
            "num_attention_heads": shape.heads,
            "rope_theta": shape.rope_theta,
            "num_key_value_heads": 1,
            "max_position_embeddings": design.CONTEXT,
            "rms_norm_eps": NORM_EPSILON,
            "tie_word_embeddings": False,
            **special_ids,
        },
        # As chat models ship it.
        "generation_config.json": {"do_sample": True, **special_ids},
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "bos_token": design.START,
            "eos_token": design.END,
            "chat_template": _CHAT_TEMPLATE,
            "response_template": _RESPONSE_TEMPLATE,
        },
    }
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _write_gguf(path: Path, model: Model, names: list[str]) -> None:
    shape, tensors = model
    head_size = shape.hidden // shape.heads
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_vocab_size(len(names))
    writer.add_context_length(design.CONTEXT)
    writer.add_embedding_length(shape.hidden)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_block_count(1)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(1)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(shape.rope_theta)
    writer.add_layer_norm_rms_eps(NORM_EPSILON)

    control, normal = gguf.TokenType.CONTROL, gguf.TokenType.NORMAL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(names)
    writer.add_token_types([control if n in (design.END, design.START) else normal for n in names])
    writer.add_token_merges([" ".join(_only_merge(names))])
    writer.add_bos_token_id(names.index(design.START))
    writer.add_eos_token_id(names.index(design.END))
    writer.add_add_bos_token(False)
    writer.add_chat_template(_CHAT_TEMPLATE)

    for tensor in tensors:
        values = tensor.values
        if tensor.gguf_name.endswith(("attn_q.weight", "attn_k.weight")):
            # llama.cpp turns neighbouring entries together, and transformers a head's two halves.
            halves = values.reshape(-1, 2, head_size // 2, shape.hidden)
            values = halves.swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(tensor.gguf_name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

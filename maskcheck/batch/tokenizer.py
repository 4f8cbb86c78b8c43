"""Reads the vocabulary of a Hugging Face tokenizer. Only JSON files are read, and no code runs."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from maskcheck.batch.vocabulary import MAX_SIZE, Vocabulary
from maskcheck.errors import CannotCheck, explain

TOKENIZER_HELP = "NAME_OR_FOLDER", "use the vocabulary of this Hugging Face tokenizer"
_MOST_BYTES = 128 << 20
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_BYTE_TOKEN = re.compile("<0x([0-9A-F]{2})>")


def read_tokenizer(source: str) -> Vocabulary:
    """`source` is a folder, the tokenizer.json in one, or the name of a model on the hub."""
    try:
        tokenizer = _read(source, "tokenizer.json")
        if not tokenizer:
            raise ValueError("it has no tokenizer.json; `tokenizer.save_pretrained` writes one")
        return _vocabulary(tokenizer, lambda name: _read(source, name))
    except (OSError, ValueError) as error:
        raise CannotCheck(f"tokenizer {source}: {error}") from None
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"its files are not those of a tokenizer ({explain(error)})"
        raise CannotCheck(f"tokenizer {source}: {cause}") from None


def _read(source: str, name: str) -> Any:
    """An empty object if there is no such file."""
    path = _locate(source, name)
    if path is None or not path.is_file():
        return {}
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{name} is larger than the limit of {_MOST_BYTES >> 20} MiB")
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{name} is not valid JSON: {error}") from None


def _locate(source: str, name: str) -> Path | None:
    local = Path(source).expanduser()
    if local.is_dir():
        return local / name
    if local.exists():
        return local if name == "tokenizer.json" else local.with_name(name)
    if not _HUB_NAME.fullmatch(source):
        raise ValueError("there is no such folder")
    import huggingface_hub
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(source, name), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(source, name))
    except Exception as error:  # Its errors for the network and for a name have no common base.
        if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
            return None
        raise ValueError(
            f"it is no folder, and the hub did not give it: {explain(error)}"
        ) from None


def _vocabulary(tokenizer: Any, read: Callable[[str], Any]) -> Vocabulary:
    listed = tokenizer["model"]["vocab"]
    # A unigram model lists its pieces with their scores.
    ids = dict(listed) if isinstance(listed, dict) else {one[0]: i for i, one in enumerate(listed)}
    decode = _decoder(json.dumps(tokenizer.get("decoder"), ensure_ascii=False))
    spellings = {token: decode(piece) for piece, token in ids.items()}
    for added in tokenizer.get("added_tokens") or ():
        ids[added["content"]] = added["id"]
        spellings[added["id"]] = b"" if added["special"] else added["content"].encode()
    if not 0 <= min(spellings) <= max(spellings) < MAX_SIZE:
        raise ValueError(f"its ids should be from 0 to {MAX_SIZE - 1}")

    config = read("config.json")
    stops = sorted(set(_stop_tokens(ids, read("tokenizer_config.json"), config)))
    if not stops:
        raise ValueError("neither tokenizer_config.json nor config.json names its eos_token")
    # A matcher is given a stop token's spelling, and must not take it for text.
    spellings |= {token: piece.encode() for piece, token in ids.items() if token in stops}
    tokens = tuple(spellings.get(token, b"") for token in range(max(spellings) + 1))
    if missing := {bytes([byte]) for byte in range(0x20, 0x7F)}.difference(tokens):
        raise ValueError(f"it has no token for {min(missing).decode()!r}, so it cannot write JSON")
    return Vocabulary(tokens, tuple(stops), max(len(tokens), config.get("vocab_size") or 0))


def _stop_tokens(ids: dict[str, int], settings: Any, config: Any) -> Iterator[int]:
    piece = settings.get("eos_token")
    with contextlib.suppress(KeyError):
        yield ids[piece["content"] if isinstance(piece, dict) else piece]
    named = config.get("eos_token_id")
    yield from (one for one in (named if isinstance(named, list) else [named]) if one is not None)


def _decoder(description: str) -> Callable[[str], bytes]:
    """From a piece of the vocabulary to its bytes."""
    if '"ByteLevel"' in description:
        # Visible Latin-1 characters stand for themselves. The other bytes follow from U+0100.
        visible = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
        hidden = [byte for byte in range(256) if byte not in visible]
        table = {0x100 + place: byte for place, byte in enumerate(hidden)}

        def from_stand_ins(piece: str) -> bytes:
            try:
                return piece.translate(table).encode("latin-1")
            except UnicodeEncodeError:  # An added token, which is written as it is.
                return piece.encode()

        return from_stand_ins
    if "▁" not in description:
        raise ValueError("only byte-level and SentencePiece tokenizers give each token its bytes")

    def from_sentencepiece(piece: str) -> bytes:
        byte = _BYTE_TOKEN.fullmatch(piece)
        return bytes.fromhex(byte[1]) if byte else piece.replace("▁", " ").encode()

    return from_sentencepiece

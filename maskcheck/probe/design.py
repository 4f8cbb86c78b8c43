"""What the probe answers to each prompt. A capital letter in the prompt selects a part:

* a row gives the same logits at every step, so each token is an independent draw;
* the chain gives logits that depend on the last token, so a draft can be wrong;
* a script leaves one token to draw at each step, so its text is known, and so are its cuts.

Every logit is exact in bfloat16. Raise `VERSION` with any change: a check refuses another one.
"""

import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

VERSION = 1
USUAL_VOCABULARY, MOST_VOCABULARY = 1024, 2**20
CONTEXT = 4096
FLOOR = -1024.0
"""The logit of every token that a row does not list."""
END, START = "<eos>", "<bos>"

Row = Mapping[str, float]
"""The text of each token, and its logit."""


def _row(tokens: Iterable[str], logits: Iterable[float]) -> Row:
    return dict(zip(tokens, map(_in_bfloat16, logits), strict=True))


def _in_bfloat16(value: float) -> float:
    fraction, exponent = math.frexp(value)
    return math.ldexp(round(fraction * 256), exponent - 8)


NUMBERED = tuple(f"~{number};" for number in range(512))
"""The tokens of the long rows. Their ids are spread over the whole vocabulary."""


def _numbered(logits: Sequence[float]) -> Row:
    return _row(NUMBERED[: len(logits)], logits)


# Rows that a case may ask for.
PLAIN, NEGATIVE, LAST_IDS, WIDE, ENDING, GUIDED, JSON_WALK = "ABCDEGJ"
# Rows that measure a server's defaults.
FLAT, PAIR, MIN_P_RUNGS, REPETITION_RUNGS, SUBTRACTION_RUNGS = "FHKLM"

RUNG_WEIGHTS = {0.22: 1, 0.11: 2, 0.055: 4, 0.022: 8, 0.011: 16}
"""Each weight is just above a usual min-p, and has enough tokens to be drawn often."""
REPETITION_STEP, SUBTRACTION_STEP = 0.01, 0.05
_LETTERS = _row("abcdefgh", [0.5, 2, -1, 1.5, -3, 1, 0, -2])
_LAST_TOKENS = tuple(f"({number})" for number in range(8))
_JSON_CHARACTERS = [chr(code) for code in range(32, 127) if chr(code) not in "stuv"]

ROWS: Mapping[str, Row] = {
    PLAIN: _LETTERS,
    NEGATIVE: _row("ijklmnop", [-4.25, -3, -6, -1.75, -2.125, -5.5, -1.5, -3.5]),
    LAST_IDS: _row(_LAST_TOKENS, [11, 9.5, 12.25, 8, 10.5, 11.75, 9, 12.5]),
    WIDE: _numbered([2 - rank / 128 for rank in range(512)]),
    ENDING: _row([END, "q", "r", "w"], [1.5, 1, 0, -0.5]),
    # Under a grammar for {"x":"..."}, the punctuation beats whatever else is allowed.
    GUIDED: {**_LETTERS, **dict.fromkeys(['"', "{", "}", ":", "x", END], -24.0)},
    # What closes a string, an array or an object is likelier, so that a walk soon ends.
    JSON_WALK: {
        **{character: 0.0 for character in _JSON_CHARACTERS if not character.isupper()},
        **{'"': 2.5, "}": 2.0, "]": 1.0, ",": 1.5, END: 2.0},
    },
    # Equally likely in effect, yet so far apart in ratio that no repetition penalty reorders them.
    FLAT: _numbered([-(2 + rank % 2) * 2.0 ** (rank // 2 - 74) for rank in range(128)]),
    PAIR: _row("yz", [0, -1.5]),
    MIN_P_RUNGS: _numbered(
        [0, *(math.log(weight) for weight, tokens in RUNG_WEIGHTS.items() for _ in range(tokens))]
    ),
    # Greedy decoding goes down one rung for each step of the penalty, and then back to the top.
    REPETITION_RUNGS: _numbered([2, *(2 / (1 + REPETITION_STEP * (n + 0.5)) for n in range(31))]),
    SUBTRACTION_RUNGS: _numbered([0, *(-SUBTRACTION_STEP * (n + 0.5) for n in range(41))]),
}

CHAIN = "S"
CHAIN_ROWS: Mapping[str, Row] = {
    CHAIN: _row("stuv", [1, 0.5, 0, -0.5]),
    "s": _row("stuv", [0, 2, 0.25, -1]),
    "t": _row("stuv", [0.5, -0.25, 2.5, 0]),
    "u": _row("stuv", [1, 0, -1, 2.25]),
    "v": _row("stuv", [2, 1, 0, 0.5]),
}
"""The row that follows each token. The likeliest path is a loop, which n-gram drafts pick up."""


@dataclass(frozen=True)
class Script:
    pieces: tuple[bytes, ...]
    """Its tokens, before the end token. No other script or row has any of them."""
    calls: tuple[tuple[str, Mapping[str, object]], ...] = ()
    """The name and the arguments of each tool call in it."""

    @property
    def text(self) -> str:
        return b"".join(self.pieces).decode()


def _cut(text: bytes, calls: Sequence[tuple[str, Mapping[str, object]]] = ()) -> Script:
    return Script(tuple(text.split(b"|")), tuple(calls))


IDENTITY = "I"
GREETING, OVERLAPS, ONE_PIECE_CALL, CUT_CALL, TWO_CALLS = "XWTYZ"
SCRIPTS: Mapping[str, Script] = {
    GREETING: _cut(b"Hello| wor|ld<|EN|D>more |\xf0\x9f|\x98|\x80| bye"),
    # A stop string that starts over inside itself, and characters that straddle tokens.
    OVERLAPS: _cut(b"na|nan|ana!\n|\ncaf\xc3|\xa9 \xe6\x97|\xa5\xe6|\x9c\xac.|end"),
    ONE_PIECE_CALL: _cut(
        b'<tool_call>\n{"name": "note", "arguments": {"x": 1, "s": "a"}}\n</tool_call>',
        [("note", {"x": 1, "s": "a"})],
    ),
    CUT_CALL: _cut(
        b'<tool_call>|\n{"name": "|no|te", "arguments": {"x|": 1.|50, "s": "a\\|"}\xc3|'
        b'\xbc\\u00|e9"}|}\n|</tool_call>',
        [("note", {"x": 1.5, "s": 'a"}\u00fc\u00e9'})],
    ),
    TWO_CALLS: _cut(
        b'<tool|_call>\n{"na|me": "note", "arguments": {"x": -|2, "s": ""}}\n</tool_|call>\n'
        b'<tool_c|all>\n{"name": "tell", "arguments": {"x": 3, "s": "<b>"}|}\n</tool_call>',
        [("note", {"x": -2, "s": ""}), ("tell", {"x": 3, "s": "<b>"})],
    ),
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": name,
            "parameters": {
                "type": "object",
                "properties": {"x": {"type": "number"}, "s": {"type": "string"}},
                "required": ["x", "s"],
            },
        },
    }
    for name in ("note", "tell")
]
"""The tools that the scripts call."""


def identity(vocabulary: int) -> str:
    """The one token that follows `IDENTITY`."""
    return f"maskcheck probe {VERSION} of {vocabulary} tokens"


def split(text: str) -> list[str]:
    """The tokens of a text that was drawn from rows. Any other character counts as one."""
    return re.findall(r"~\d+;|\(\d\)|.", text, re.DOTALL)


@functools.cache
def token_ids(vocabulary: int) -> dict[bytes, int]:
    """The id of every token that some part uses."""
    first = [bytes([byte]) for byte in range(256)]
    first += [END.encode(), START.encode(), b"\0\0", identity(vocabulary).encode()]
    first += [piece for script in SCRIPTS.values() for piece in script.pieces if len(piece) > 1]
    ids = {token: index for index, token in enumerate(first)}
    last_start = vocabulary - len(_LAST_TOKENS)
    stride = (last_start - len(first)) // len(NUMBERED)
    for rank, token in enumerate(NUMBERED):
        # Shuffled by an odd factor, so that a row is not already sorted by id.
        ids[token.encode()] = len(first) + stride * (rank * 197 % len(NUMBERED))
    ids.update({token.encode(): last_start + n for n, token in enumerate(_LAST_TOKENS)})
    return ids

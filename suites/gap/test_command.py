"""`maskcheck gap` on files as trainers save them, on bad ones, and its reports."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from suites.gap.samples import PLAIN, RAGGED_MASK, ROLLOUT, TOKENS, TRAINER, ragged

MASK = RAGGED_MASK
PADDED = {
    "rollout_log_probs": ROLLOUT * MASK,
    "old_log_probs": TRAINER,
    "response_mask": MASK.astype(np.int64),
    "responses": TOKENS,
}
RECORDS = [
    {"rollout": left.tolist(), "trainer": right.tolist(), "tokens": ids.tolist(), "text": "é"}
    for left, right, ids in zip(*map(ragged, (ROLLOUT, TRAINER, TOKENS)), strict=True)
]


def tensors(arrays):
    return {name: torch.tensor(array) for name, array in arrays.items()}


def after_prompt(array, length, value):
    return np.concatenate([np.full((len(array), length), value, array.dtype), array], axis=1)


def write_lines(path, records, encoding="utf-8", newline="\n"):
    text = "".join(json.dumps(record, ensure_ascii=False) + newline for record in records)
    Path(path).write_bytes(text.encode(encoding))


def verl(path):
    extra = {"attention_mask": after_prompt(MASK, 9, True), "ref_log_prob": TRAINER - 1}
    save_file(tensors(PADDED | extra), path)


def verl_nested(path):
    rows = {name: list(map(torch.tensor, ragged(array))) for name, array in PADDED.items()}
    nested = {name: torch.nested.nested_tensor(r, layout=torch.jagged) for name, r in rows.items()}
    torch.save(nested, path)


def trl(path):
    arrays = {
        "sampling_per_token_logps": ROLLOUT * MASK,
        "old_per_token_logps": TRAINER,
        "completion_mask": PLAIN["mask"],
        "tool_mask": MASK,
        "completion_ids": TOKENS,
    }
    torch.save({**tensors(arrays), "num_items_in_batch": torch.tensor(5)}, path)


def openrlhf(path):
    arrays = {
        "rollout_log_probs": after_prompt(ROLLOUT * MASK, 8, 0),
        "action_log_probs": after_prompt(TRAINER, 8, -3),
        "action_mask": after_prompt(MASK, 8, False),
        "sequences": after_prompt(TOKENS, 9, 1),
        "attention_mask": after_prompt(MASK, 9, True),
    }
    torch.save({**tensors(arrays), "values": None, "prompts": ["a"] * 8, "info": {}}, path)


def slime(path):
    samples = [
        {
            "tokens": torch.tensor([1] * (3 + number) + record["tokens"]),
            "rollout_log_probs": torch.tensor(record["rollout"]),
            "log_probs": torch.tensor(record["trainer"]),
            "loss_masks": torch.ones(len(record["rollout"]), dtype=torch.int),
            "response_lengths": len(record["rollout"]),
        }
        for number, record in enumerate(RECORDS)
    ]
    torch.save({"rollout_id": 0, "samples": samples, "dp_shards": [{"rank": 0}]}, path)


def packed(path):
    offsets = np.cumsum([0, *MASK.sum(axis=1)])
    np.savez(path, cu_seqlens=offsets, **{name: array[MASK] for name, array in PADDED.items()})


def by_row(path):
    save_file(
        {
            f"{name}.{number + 5}": torch.tensor(row)
            for name, array in PADDED.items()
            for number, row in enumerate(ragged(array))
        },
        path,
    )


FORMS = {
    "verl.safetensors": verl,
    "verl-nested.pt": verl_nested,
    "trl.pt": trl,
    "openrlhf.pt": openrlhf,
    "slime.pt": slime,
    "packed.npz": packed,
    "by-row.safetensors": by_row,
    "padded.npz": lambda path: np.savez(path, **PADDED, prompts=np.array([{}, None])),
    "lists.pt": lambda path: torch.save({k: [r[k] for r in RECORDS] for k in RECORDS[0]}, path),
    "lines.jsonl": lambda path: write_lines(path, RECORDS),
    "windows.jsonl": lambda path: write_lines(path, RECORDS, "utf-8-sig", "\r\n\r\n"),
    "powershell.jsonl": lambda path: write_lines(path, RECORDS, "utf-16"),
    "document.json": lambda path: Path(path).write_text(json.dumps(RECORDS, indent=2)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_figures(cli, name):
    FORMS[name](name)
    run = cli("gap", name)
    gaps = np.where(MASK, np.abs(TRAINER - ROLLOUT), 0)
    row, column = np.unravel_index(gaps.argmax(), gaps.shape)
    assert (run.status, run.err) == (0, "")
    assert f"{MASK.sum()} tokens in 8 sequences" in run.out
    assert re.search(rf"\nnats +{gaps[MASK].mean():.3g} ", run.out)
    assert re.search(rf"gap\n{row} +\d+ +{TOKENS[row, column]} ", run.out)
    assert "\ncause: rounding\n" in run.out


def test_named_arrays_win_over_the_usual_ones(cli):
    np.savez("d.npz", **PADDED, raw=PLAIN["trainer/no-temperature"], few=MASK & (TOKENS > 300))
    run = cli("gap", "d.npz", "--rollout", "raw", "--mask", "few")
    assert run.status == 1
    assert "\ncause: temperature\n" in run.out
    assert f"{(MASK & (TOKENS > 300)).sum()} tokens" in run.out


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        (["nats.mean=0.05", "lost=0", "clipped=5%"], 0),
        (["ratio.p99=1%"], 1),
        (["nats.mean=0.01", "nats.mean=1"], 1),
        (["nats.median=1"], 2),
        (["nats.mean=-1"], 2),
    ],
)
def test_limits_make_a_gate(cli, limits, status):
    np.savez("d.npz", **PADDED)
    assert cli("gap", "d.npz", *(f"--limit={limit}" for limit in limits)).status == status


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"old_log_probs": TRAINER[:, 1:]}, "Each row of rollout_log_probs is one longer"),
        ({"old_log_probs": TRAINER[:5]}, "is [8, 96], and old_log_probs is [5, 96]"),
        ({"old_log_probs": np.zeros((8, 96, 50))}, "has the shape [8, 96, 50]"),
        ({"response_mask": MASK[:, :50]}, "the shapes disagree"),
        ({"response_mask": MASK * 0}, "the mask response_mask is empty"),
        ({"response_mask": MASK * 2}, "a mask holds only 0 and 1"),
        ({"response_mask": None}, "looks padded, and there is no mask"),
        ({"old_log_probs": np.exp(TRAINER)}, "They look like probabilities"),
        ({"old_log_probs": -TRAINER}, "negate them"),
        ({"old_log_probs": TRAINER + 3}, "Are they logits?"),
        ({"old_log_probs": TRAINER * np.nan}, "every value is NaN"),
        ({"old_log_probs": TRAINER.astype(str)}, "is not an array of numbers"),
        ({"old_log_probs": np.array(ragged(TRAINER), object)}, "it holds Python objects"),
        ({"old_log_probs": np.zeros((0, 96))}, "old_log_probs is empty"),
        ({"old_log_probs": None}, "name them with --trainer. It holds: rollout_log_probs"),
    ],
)
def test_arrays_that_do_not_belong_together_are_refused(cli, change, words):
    np.savez("d.npz", **{k: v for k, v in (PADDED | change).items() if v is not None})
    run = cli("gap", "d.npz")
    assert (run.status, run.out) == (2, "")
    assert words in run.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it is empty"),
        ('{"rollout": [-1], "trainer": [-1]}\n{"rollout": [-1', "line 2, column 16"),
        ('{"rollout": [-1], "trainer": [-1]}\n\n{"rollout": [-1]}', "line 3 has rollout but no"),
        ('{"rollout": [-1], "trainer": [-1], "trainer": [-2]}', "'trainer' is given twice"),
        ('{"rollout": [-1], "trainer": ["x"]}', "trainer is not an array of numbers"),
        ('{"rollout": [], "trainer": []}', "rollout is empty"),
        ("[-1, -2]", "line 1 is not an object"),
        ('{"a":' * 100_000, "it is damaged"),
    ],
    ids=range(8),
)
def test_a_bad_json_file_is_refused(cli, text, words):
    Path("d.jsonl").write_text(text)
    run = cli("gap", "d.jsonl")
    assert run.status == 2
    assert words in run.err


@pytest.mark.parametrize("name", ["verl.safetensors", "trl.pt", "packed.npz"])
@pytest.mark.parametrize("damage", [lambda raw: raw[: len(raw) // 2], lambda raw: raw + raw])
def test_a_file_that_is_cut_short_or_saved_twice_is_refused(cli, name, damage):
    FORMS[name](name)
    Path(name).write_bytes(damage(Path(name).read_bytes()))
    run = cli("gap", name)
    assert run.status == 2
    assert run.err.startswith(f"maskcheck: {name}: it ")


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_loading_runs_no_code(cli):
    torch.save({**tensors(PADDED), "extra": MakesAFolder()}, "d.pt")
    np.savez("d.npz", **PADDED | {"old_log_probs": np.array([MakesAFolder()])})
    assert "would run code" in cli("gap", "d.pt").err
    assert cli("gap", "d.npz").status == 2
    assert not Path("ran").exists()


def test_the_report_draws_the_gap_and_keeps_names_as_text(cli):
    name = "<script>\x1b"
    np.savez("d.npz", **PADDED, **{name: PLAIN["trainer/top-p-0.9"]})
    run = cli("gap", "d.npz", "--trainer", name, "--report", "out")
    page, data = Path("out/report.html").read_text(), json.loads(Path("out/gap.json").read_text())
    assert (run.status, data["cause"], data["tokens"]) == (1, "truncation", MASK.sum())
    assert "<script>" not in page
    assert "\x1b" not in page + run.out
    assert "cause: truncation" in Path("out/junit.xml").read_text()
    for title in ("By position", "By probability", "By sequence"):
        chart = page.partition(f"<h3>{title}</h3>")[2].partition("</svg>")[0]
        counts = re.findall(r": (\d+) tokens?\b", chart) + re.findall(r"; (\d+) more", chart)
        assert sum(map(int, counts)) == MASK.sum()


@pytest.mark.parametrize(
    ("words", "why"), [(["missing.npz"], "No such file"), (["d.npz", "--typo"], "not understood")]
)
def test_an_earlier_report_does_not_speak_for_a_run_that_failed(cli, words, why):
    np.savez("d.npz", **PADDED)
    assert cli("gap", "d.npz", "--report", "out").status == 0
    assert cli("gap", *words, "--report", "out").status == 2
    assert not Path("out/gap.json").exists()
    assert why in Path("out/report.html").read_text()

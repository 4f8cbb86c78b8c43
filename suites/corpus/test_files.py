"""Case files and known-findings files: exact when whole, and refused by name when not."""

import contextlib
import json
import math
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.corpus import codec, files, jsonfile, known
from maskcheck.errors import CannotCheck
from maskcheck.kit import Scope
from maskcheck.report import text
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites import planted

SAMPLES = Path(__file__).with_name("samples")
CASE, KNOWN = SAMPLES / "case-v1.json", SAMPLES / "known-v1.json"
EFFORT = pytest.mark.parametrize("effort", [1, pytest.param(20, marks=pytest.mark.slow)])


def seeded(examples):
    return hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )


def stored_cases(name, stages=None):
    contract = registry.contract(name)
    scope = Scope(
        Options().target.full_domain(contract, None),
        frozenset(contract.signature.keywords),
        frozenset(p.name for p in contract.properties),
    )
    cases = st.one_of([stage.cases for stage in contract.cases.stages(scope)[:stages]])
    conventions = {key: option.values for key, option in contract.conventions.options.items()}
    common = {"id": "drawn", "contract": name, "conventions": conventions, "domain": scope.domain}
    return cases.map(lambda case: files.Stored(**common, case=case))


def changed(path, folder, change):
    data = json.loads(path.read_text())
    change(data)
    (folder / path.name).write_text(json.dumps(data))
    return folder / path.name


def counts_tail_bits(row, vocab_size):
    return bool(row.any())


def test_the_version_1_case_still_opens():
    stored = files.read(CASE)
    assert repr(stored.case.logits.array.tolist()) == (
        "[[-0.0, -inf, 1.0078125, -2.5], [-1.40625, 3.0625, 1.265625, 4.0]]"
    )
    assert (stored.case.top_k, stored.case.top_p, stored.case.min_p) == ((3, 2), 0.875, None)
    assert stored.conventions["order"] == ("sequential", "joint")
    assert stored.after == (KeepMaskCase(Logits(1, ((0.0,),))),)


def test_the_version_1_known_findings_still_open_and_excuse():
    by_path, inline = known.read_all([KNOWN])
    assert by_path.case == files.read(CASE)
    assert by_path.applies("keep-mask", "mysampler:keep_mask")
    assert not by_path.applies("keep-mask", "another:keep_mask")
    result = run_check("bitmask-valid", counts_tail_bits, Options(examples=20, known=[KNOWN]))
    assert (result.status, result.known[0].id) == ("known", inline.id)


@EFFORT
@pytest.mark.parametrize("name", [one.name for one in registry.contracts()])
def test_a_case_comes_back_exactly(name, effort, tmp_path):
    @seeded(15 * effort)
    @hypothesis.given(stored_cases(name))
    def round_trip(stored):
        back = files.read(files.write(stored, tmp_path))
        assert repr(back) == repr(stored)  # Unlike ==, it tells -0.0 from 0.0, and NaN equals NaN.
        assert files.name_for(back) == files.name_for(stored)

    round_trip()


def test_every_bfloat16_value_comes_back_exactly(tmp_path):
    values = [struct.unpack(">f", bits.to_bytes(2, "big") + b"\0\0")[0] for bits in range(1 << 16)]
    case = KeepMaskCase(Logits(len(values), (tuple(values),), "bfloat16"))
    path = files.write(files.Stored(id="all", contract="keep-mask", case=case), tmp_path)
    json.loads(path.read_text(), parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))
    back = files.read(path).case.logits.array[0].tolist()
    assert list(map(repr, back)) == list(map(repr, values))
    assert {"-0.0", "-inf", "inf", "nan"} <= set(map(repr, back))


@seeded(100)
@hypothesis.given(st.floats(), st.binary(), st.text())
def test_the_codec_keeps_any_float_bytes_and_text(number, raw, words):
    written = jsonfile.dumps(codec.encode((number, raw, words)))
    back = codec.decode(json.loads(written), tuple[float, bytes, str])
    assert repr(back) == repr((number, raw, words))


@pytest.mark.parametrize(
    "resave",
    [
        lambda words: words.encode("utf-8-sig"),
        lambda words: words.encode("utf-16"),
        lambda words: words.replace("\n", "\r\n").encode(),
        lambda words: words.replace("-0.0", "-0").replace("2.0", "2").encode(),
        lambda words: words.replace('"-inf"', "-Infinity").encode(),
    ],
    ids=["bom", "utf-16", "crlf", "whole-floats", "python-infinity"],
)
def test_a_case_saved_by_another_tool_reads_the_same(resave, tmp_path):
    (tmp_path / "case.json").write_bytes(resave(CASE.read_text()))
    assert repr(files.read(tmp_path / "case.json")) == repr(files.read(CASE))


ODD_VALUES = st.sampled_from(
    [
        *(None, True, 0, 1, -1, 2, 31, 33, 2**31, -(2**31), 2**63, -(2**63), 2**64 - 1, 10**30),
        *(0.5, -0.0, 1e-45, 1e39, 1e308, -1e308, math.nan, math.inf, "nan", "inf", "-inf"),
        *("", "x", "\0", "\ud800", "../x", "root ::= root", "Accept", "says:", "reaches:x"),
        *([], [[]], [0], [None], {}, {"type": []}, {"seed": -1}),
    ]
)


def places(data):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key
        yield from places(data[key])


@st.composite
def mutated(draw, documents):
    """The bytes of a document with one thing wrong, or at least different."""
    data = json.loads(json.dumps(draw(documents)))
    chance = draw(st.randoms(use_true_random=True))
    if chance.random() < 0.8:
        data.pop("digest", None)  # It would refuse most changes before they reach the replay.
    owner, key = chance.choice(list(places(data)))
    how = chance.choice(["odd", "odd", "nudge", "nudge", "drop", "swap", "bytes"])
    if how == "nudge" and type(owner[key]) in (int, float):
        owner[key] = chance.choice([owner[key] + 1, owner[key] - 1, -owner[key], owner[key] * 2])
    elif how == "drop":
        del owner[key]
    elif how == "swap":
        other, name = chance.choice(list(places(data)))
        owner[key] = json.loads(json.dumps(other[name]))
    elif how != "bytes":
        owner[key] = draw(ODD_VALUES)
    raw = json.dumps(data).encode()
    if how == "bytes":
        at = chance.randrange(len(raw))
        raw = raw[:at] + chance.randbytes(1) + raw[at + chance.choice([0, 1, 9, len(raw)]) :]
    return raw


def read_or_refused(read, path):
    try:
        return read(path)
    except CannotCheck as error:
        message = str(error)
    assert message.startswith(f"{path}: ")
    return None


@pytest.mark.slow
@EFFORT
@pytest.mark.parametrize("name", [one.name for one in registry.contracts()])
def test_a_mutated_case_is_refused_by_name_or_replays(name, effort, tmp_path):
    control = next(p.target for p in planted.of(name) if not p.fails and not p.isolate)
    path, replayed = tmp_path / "mutated.json", []

    @seeded(50 * effort)
    @hypothesis.given(mutated(stored_cases(name, stages=2).map(files.to_json)))
    def read_and_replay(raw):
        path.write_bytes(raw)
        stored = read_or_refused(files.read, path)
        if stored and registry.contract(stored.contract).cases.cost(stored.case) < 20:
            with contextlib.suppress(CannotCheck):
                (result,) = run_replay({path: stored}, control, Options(world_size=1))
                replayed.append(text.full(result))

    read_and_replay()
    assert replayed


@EFFORT
def test_mutated_known_findings_are_refused_by_name_or_can_be_used(effort, tmp_path):
    (tmp_path / CASE.name).write_bytes(CASE.read_bytes())
    path, used = tmp_path / "known.json", []

    @seeded(150 * effort)
    @hypothesis.given(mutated(st.just(json.loads(KNOWN.read_text()))))
    def read_and_use(raw):
        path.write_bytes(raw)
        for entry in read_or_refused(lambda path: known.read_all([path]), path) or ():
            entry.applies("keep-mask", "mysampler:keep_mask")
            if entry.case.contract == "bitmask-valid":
                options = Options(known=[path])
                used.extend(run_replay({path: entry.case}, counts_tail_bits, options))

    read_and_use()
    assert used


BROKEN = {
    "empty": (lambda raw: b"", "it is empty"),
    "truncated": (lambda raw: raw[: len(raw) // 2], "it is cut short"),
    "conflict": (lambda raw: b"<<<<<<< HEAD\n" + raw, "it is not valid JSON"),
    "binary": (lambda raw: b"\x80\x04\x95\xff" + raw, "it is not UTF-8"),
    "newer": (lambda raw: raw.replace(b'"version": 1', b'"version": 2'), "upgrade maskcheck"),
    "known": (lambda raw: KNOWN.read_bytes(), "its \"format\" is 'maskcheck-known'"),
    "deep": (lambda raw: b"[" * 500_000, "nested too deeply"),
    "twice": (lambda raw: raw.replace(b'"gap": 1', b'"gap": 1, "gap": 0'), "appears twice"),
    "typo": (lambda raw: raw.replace(b'"top_p"', b'"topp"'), "unknown key 'topp'"),
    "property": (lambda raw: raw.replace(b"mask/top-p", b"mask/topp"), "unknown property"),
    "id": (lambda raw: raw.replace(b"frozen-sample", b"../up"), "id should be a file name"),
    "digest": (lambda raw: raw.replace(b'"seed": 7', b'"seed": 8'), 'to its "digest"'),
}


@pytest.mark.slow
@pytest.mark.ci
def test_broken_files_are_named_and_the_other_cases_still_run(tmp_path):
    for name, (damage, _) in BROKEN.items():
        (tmp_path / f"{name}.json").write_bytes(damage(CASE.read_bytes()))
    (tmp_path / "whole.JSON").write_bytes(CASE.read_bytes())
    (tmp_path / "._whole.json").write_bytes(b"\0\5\26\7")
    command = [sys.executable, "-m", "maskcheck", "replay", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "PASS keep-mask" in done.stdout
    lines = done.stderr.splitlines()
    assert len(lines) == len(BROKEN)
    for line, (name, (_, cause)) in zip(lines, sorted(BROKEN.items()), strict=True):
        assert line.startswith(f"maskcheck: {tmp_path / name}.json: ")
        assert cause in line


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": ""}, "id should not be empty"),
        ({"id": "by-path", "targets": ["mysampler:keep_mask"], "versions": ">=2"}, "appears twice"),
        ({"symptom": "os:system"}, "unknown symptom"),
        ({"symptom": "says:"}, "unknown symptom"),
        ({"properties": []}, "unknown property"),
        ({"properties": ["keep-mask/top-p"]}, "unknown property"),
        ({"versions": ">=2"}, r'findings\[1\]: it has "versions" but no "package"'),
        ({"package": "torch "}, "not the name of a package"),
        ({"package": "torch", "versions": "2.8"}, "not a version range"),
        ({"case": "gone.json"}, "gone.json: No such file"),
    ],
)
def test_a_bad_known_finding_is_refused_with_its_cause(change, cause, tmp_path):
    (tmp_path / CASE.name).write_bytes(CASE.read_bytes())
    path = changed(KNOWN, tmp_path, lambda data: data["findings"][1].update(change))
    with pytest.raises(CannotCheck, match=cause):
        known.read_all([path])


NARROW = {"width": 1, "rows": [{}] * 100}
HUGE_VOCABULARY = {"tokens": [""], "stop_tokens": [0], "size": 2**40}


@pytest.mark.parametrize(
    ("contract", "case"),
    [
        ("keep-mask", {"logits": {"width": 2**40, "rows": [{}]}}),
        ("keep-mask", {"logits": {"width": 2**21, "rows": [{}] * 100}}),
        ("keep-mask", {"logits": {**NARROW, "gap": 2**21}}),
        ("sharded-keep-mask", {"whole": {"logits": NARROW}, "spare_columns": 2**21}),
        ("bitmask-valid", {"vocab_size": 2**40, "row": {}}),
        ("bitmask-apply", {"logits": NARROW, "words": 2**17, "bitmask": [{}] * 100}),
        ("grammar-matcher", {"grammar": 'root ::= "a"', "vocabulary": HUGE_VOCABULARY}),
        ("guided-decoder", {"vocabulary": HUGE_VOCABULARY, "events": []}),
        ("determinism-config", {"config": {"a": [0] * 2000}}),
    ],
)
def test_an_oversized_case_is_refused_before_it_is_expanded(contract, case, tmp_path):
    head = {"format": files.FORMAT, "version": 1, "id": "huge", "contract": contract, "digest": ""}
    (tmp_path / "huge.json").write_text(json.dumps({**head, "case": case}))
    registry.contract(contract)
    tracemalloc.start()  # It sees NumPy's buffers too.
    try:
        with pytest.raises(CannotCheck, match=r"huge.json: case.*(past|to) \d{4,}"):
            files.read(tmp_path / "huge.json")
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(jsonfile.MAX_FILE_BYTES + 1)
    with pytest.raises(CannotCheck, match="larger than the limit of 32 MiB"):
        files.read(tmp_path / "big.json")

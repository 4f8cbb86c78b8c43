"""`--grammar`, `--regex` and `--choices`: from the user's file to the verdict."""

import json

import pytest

import maskcheck
from maskcheck.constraints.grammar_file import read_grammars
from maskcheck.contracts.grammars.strategy.walks import Walks
from maskcheck.corpus import files
from maskcheck.errors import CannotCheck
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from suites.grammar_matcher import planted, regexes

LIST = """# Up to three words.
root ::= word (
    ", " word  # é
){0,2}

word ::= "yes" |
         "não"
"""


def check(target, examples=2, **inputs):
    options = Options(examples=examples, **inputs)
    return run_check("grammar-matcher", target, options)


def in_full(target, **inputs):
    return check(target, examples=None, **inputs)


def details(result):
    return [line for one in result.findings for line in one.details if line.startswith("it ")]


@pytest.mark.parametrize(
    "saved",
    [
        LIST.encode("utf-8-sig"),
        LIST.replace("\n", "\r\n").encode(),
        LIST.replace("\n", "\r").encode(),
        LIST.replace("\n", "\r\n").encode("utf-16"),
        json.dumps({"model": "m", "grammar": LIST}).encode(),
        json.dumps({"body": {"structured_outputs": {"grammar": LIST}}}).encode("utf-8-sig"),
    ],
    ids=["bom", "crlf", "cr", "utf-16", "llama.cpp", "vllm-batch"],
)
def test_a_file_saved_in_another_way_is_the_same_grammar(saved, tmp_path):
    (tmp_path / "list").write_bytes(saved)
    [written] = read_grammars({"grammar": str(tmp_path / "list")})
    assert (written.text, written.notation) == (LIST, "gbnf")


def test_each_grammar_of_a_request_has_its_notation_and_its_name():
    tool = {
        "type": "custom",
        "name": "sum",
        "format": {"syntax": "lark", "definition": 'start: "a"'},
    }
    request = {"guided_regex": "a+", "guided_choice": ["é"], "tools": [tool]}
    assert [
        (w.text, w.notation, w.name) for w in read_grammars({"grammar": json.dumps(request)})
    ] == [
        ("a+", "regex", "the regex in the request"),
        ('["é"]', "choice", "the list of choices in the request"),
        ('start: "a"', "lark", "the grammar in the request (sum)"),
    ]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"root ::= x\r\nx ::= <think>", "g: line 2: <think> names a token"),
        (b'root ::= "a" root', "no text matches it"),
        (b'root ::= ("a"{1000}){1000}', "shortest text has more than 20,000"),
        (b'root ::= "\xe9"', "not UTF-8"),
        (b'{"type": "object"}', "give its schema to json-schema"),
        (b"", "no rule named root"),
    ],
)
def test_a_file_that_cannot_be_judged_is_refused_with_its_cause(saved, cause, tmp_path):
    (tmp_path / "g").write_bytes(saved)
    with pytest.raises(CannotCheck, match=cause):
        check(planted.Stacks, grammar=str(tmp_path / "g"))


def test_the_target_gets_the_text_as_written_and_the_finding_replays(tmp_path):
    given = set()

    def target(grammar, tokens, stop_tokens, vocab_size):
        given.add(grammar)
        return planted.IgnoresUpperCount(grammar, tokens, stop_tokens, vocab_size)

    options = Options(grammar=LIST, report=tmp_path, stop_at_first=True)
    result = run_check("grammar-matcher", target, options)
    assert [text for text in given if "word" in text] == [LIST]
    assert details(result)[0].endswith("which starts no valid string")
    assert details(result)[0].count(",") >= 3 + 1
    stored, _ = files.read_all([tmp_path / "cases"])
    assert {one.case.grammar for one in stored.values()} == {LIST}
    assert all(again.findings for again in run_replay(stored, target, Options()))


def test_a_refused_string_is_shown_whole():
    result = check(regexes.OpenCountIsExact, regex=r"id-[x]{2,}-end")
    assert details(result) == ["it refuses the valid string 'id-xxx-end', spelled with that token"]


def test_a_bound_is_reached_wherever_it_lies(monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)

    class OneMore(regexes.AsciiRegexes):
        def rewritten(self, pattern):
            return pattern.replace("700", "701")

    assert check(OneMore, examples=None, stop_at_first=True, regex="a(b|c(d|e{3,700}))f").findings


def test_a_regex_is_not_given_to_a_target_that_reads_only_gbnf():
    with pytest.raises(CannotCheck, match="--domain notations=regex"):
        check(planted.Stacks, regex="a")


def test_a_target_that_refuses_the_grammar_does_not_pass():
    with pytest.raises(CannotCheck, match="refuses --choices: ValueError: choice is not supported"):
        maskcheck.check("grammar-matcher", regexes.AsciiRegexes, choices=["a"], examples=1)


def test_a_dialect_is_named_and_is_no_fault():
    result = in_full(regexes.UnicodeRegexes, regex=r"\d")
    assert not result.findings
    assert result.conclusion == ("--regex: it admits '٠', which other dialects refuse",)  # noqa: RUF001


def test_what_is_too_long_to_walk_is_named():
    result = in_full(regexes.AsciiRegexes, regex="a{1,50000}")
    assert not result.findings
    assert "too long to judge: 1 of its strings" in result.conclusion[0]


def test_a_bound_of_thousands_is_not_too_long():
    assert all(Walks(".{0,3000}", "regex").covering())


def engine(name):
    pytest.importorskip(name.replace("-", "_"))
    return name


@pytest.mark.slow
@pytest.mark.ci
def test_a_known_fault_fails_the_check_only_if_it_changes_the_strings():
    result = in_full(engine("xgrammar"), regex='"[^"]+"')
    assert not result.findings
    assert [(one.id, bool(one.way_round)) for one in result.known] == [("xgrammar-surrogate", True)]
    result = in_full(engine("outlines-core"), choices='["yes", "yes please"]')
    assert "it refuses the valid string 'yes please', spelled with that token" in details(result)


@pytest.mark.slow
@pytest.mark.ci
def test_a_greedy_lexer_is_named_with_the_string_that_it_loses():
    grammar = 'start: WORD "s"\nWORD: /[a-z]+/'
    assert not in_full(engine("xgrammar"), grammar=grammar).conclusion
    result = in_full(engine("llguidance"), grammar=grammar)
    assert not result.findings
    assert result.conclusion == ("--grammar: its greedy lexer refuses the valid string 'as'",)


@pytest.mark.slow
def test_a_limit_that_llguidance_meets_at_the_first_token_is_shown_in_its_words():
    choices = json.dumps([f"{number}." for number in range(2500)])
    [finding] = check(engine("llguidance"), choices=choices, stop_at_first=True).findings
    assert "max is 2000" in finding.sentence


@pytest.mark.parametrize("cap", [3, 8, 32])
def test_a_matcher_that_caps_an_open_repetition_fails(cap):
    def capping(grammar, tokens, stop_tokens, vocab_size):
        return planted.Stacks(grammar.replace("+", f"{{1,{cap}}}"), tokens, stop_tokens, vocab_size)

    request = json.dumps({"grammar": 'root ::= "id " [0-9]+ ";"'})
    assert in_full(capping, grammar=request).findings
    assert not check(planted.Stacks, grammar=request).findings

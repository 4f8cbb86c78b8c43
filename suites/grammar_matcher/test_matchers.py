"""grammar-matcher on the real engines, and how narrow their known findings are."""

import dataclasses
import json
import re

import pytest

from maskcheck import registry
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.call.matcher import Outcome
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase, Rollback
from maskcheck.contracts.grammars.strategy.walks import Walks
from maskcheck.corpus import known
from maskcheck.fast import row_has_valid_token
from maskcheck.fast.matchers import LlguidanceMatcher, unforced_lark
from maskcheck.kit import Fault, Scope
from maskcheck.oracle.grammar import language
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.grammar_matcher import planted, regexes

CONTRACT = registry.contract("grammar-matcher")
SCOPE = Scope({}, frozenset(), frozenset())
BUNDLED = {name: one.adapter for name, one in registry.bundled("grammar-matcher").items()}
KNOWN = [k for k in known.read_all(registry.known_files()) if k.case.contract == "grammar-matcher"]


@pytest.mark.parametrize("engine", ["xgrammar", "llguidance"])
def test_the_probes_infer_the_pinned_conventions(engine):
    pytest.importorskip(engine)
    # One example a stage stays clear of the grammars that crash xgrammar, so it can run in process.
    result = run_check(
        "grammar-matcher", BUNDLED[engine].load(), Options(examples=1, shipped=False)
    )
    assert result.conventions == {key: (v,) for key, v in BUNDLED[engine].conventions.items()}


def forcing_llguidance(grammar, tokens, stop_tokens, vocab_size):
    """llguidance as it is by default. To force text it needs every byte, so it gets spare ids."""
    import llguidance
    from llguidance.gbnf_to_lark import gbnf_to_lark

    spelled = [b"" if token in stop_tokens else text for token, text in enumerate(tokens)]
    spelled += [b""] * (vocab_size - len(tokens))
    spelled += [bytes([byte]) for byte in range(255) if bytes([byte]) not in spelled]

    class LongestFirst:
        tokens, eos_token_id, bos_token_id = spelled, stop_tokens[0], None

        def __call__(self, text):
            best = max((t for t in spelled if text.startswith(t)), key=len, default=b"")
            return [spelled.index(best), *self(text[len(best) :])] if best else []

    class Matcher(LlguidanceMatcher):
        def fill(self, bitmask, row):
            wide = bitmask.new_zeros(1, -(-len(spelled) // 32))
            super().fill(wide, 0)
            bitmask[row] = wide[0, : bitmask.shape[1]]
            if not row_has_valid_token(bitmask[row], vocab_size):
                # Only spare ids are left, which is a dead end. Signal it in llguidance's way.
                for stop in stop_tokens:
                    bitmask.numpy().view("uint32")[row, stop // 32] |= 1 << stop % 32

    wrapper = llguidance.TokenizerWrapper(LongestFirst())
    tokenizer = llguidance.LLTokenizer(wrapper, eos_token=stop_tokens, slices=[])
    # Forcing may never end in a rule that cannot finish, or in a second rule that repeats, which
    # becomes a lexeme (docs/findings/llguidance.md).
    endless = re.search(r"\nx ::= .*([*+]|,})", grammar) or not language(grammar).all_finish
    lark = unforced_lark(grammar, "ebnf") if endless else gbnf_to_lark(grammar)
    built = llguidance.LLMatcher(tokenizer, lark, log_level=0)
    if built.is_error():
        raise ValueError(built.get_error())
    return Matcher(built, stop_tokens)


@pytest.mark.slow
def test_llguidance_with_forcing_on_is_narrowed_and_has_no_new_fault(tmp_path):
    pytest.importorskip("llguidance")
    faults = json.loads(
        next(
            p for p in registry.known_files() if p.match("llguidance/known-grammar.json")
        ).read_text()
    )
    for fault in faults["findings"]:
        fault.update(targets=[], case=str(CONTRACT.cases.shipped / f"{fault['id']}.json"))
    (tmp_path / "known.json").write_text(json.dumps(faults))
    options = Options(examples=80, shipped=False, known=[tmp_path / "known.json"])
    result = run_check("grammar-matcher", forcing_llguidance, options)
    assert result.conventions["forced-text"] == ("narrowed",)
    assert not result.findings


@pytest.mark.slow
def test_the_search_finds_the_compile_crash_and_goes_on():
    pytest.importorskip("xgrammar")
    result = run_check("grammar-matcher", "xgrammar", Options(shipped=False))
    assert any("SIGSEGV" in finding.sentence for finding in result.findings)
    assert any("UTF-8" in finding.sentence for finding in result.findings)
    assert not result.notes


@pytest.mark.slow
@pytest.mark.parametrize("engine", BUNDLED)
def test_the_search_finds_each_known_fault_and_no_other(engine):
    pytest.importorskip(engine.replace("-", "_"))
    options = Options(examples=3000, shipped=False, known=registry.known_files())
    result = run_check("grammar-matcher", engine, options)
    assert not result.findings
    found = {each.id for each in result.known if each.reproduces and each.smallest}
    assert found == {each.id for each in KNOWN if each.package == engine}


def excused(target, grammar, tokens, *steps):
    """Whether a known finding excuses the target's failure on this case."""
    words = Vocabulary((*tokens, b"</s>"), (len(tokens),), len(tokens) + 1)
    case = MatcherCase(grammar, words, steps)
    outcome = CONTRACT.call(target, case, SCOPE, "cpu")
    judgement = CONTRACT.judge(case, outcome, None, BUNDLED["xgrammar"].conventions)
    [failure] = (said for said in judgement if isinstance(said, Fault))
    return any(each.excuses(case, outcome, failure) for each in KNOWN if each.package == "xgrammar")


def flipping(token, depth=0):
    class Flips(planted.Stacks):
        def allowed(self, state):
            return list(
                set(super().allowed(state)) ^ ({token} if len(self.states) > depth else set())
            )

    return Flips


def test_a_masked_token_is_excused_only_beside_a_token_that_it_holds():
    assert excused(flipping(0), 'root ::= "bbba"', [b"bbba", b"ba"])
    assert not excused(flipping(0), 'root ::= "bbba"', [b"bbba", b"ab"])
    assert not excused(flipping(0), 'root ::= "bbba"', [b"bbba", b"ba", b"bb"])


def test_a_masked_token_is_excused_only_where_it_leaves_an_inner_root():
    nested = 'root ::= "(" root ")" | "ab"'
    assert excused(flipping(1, 1), nested, [b"(a", b"b)"], Accept(0))
    assert not excused(flipping(1, 1), nested, [b"(a", b"b"], Accept(0))
    renamed = 'root ::= x\nx ::= "(" x ")" | "ab"'
    assert not excused(flipping(1, 1), renamed, [b"(a", b"b)"], Accept(0))


def test_a_stale_mask_is_excused_past_a_fill_only_if_the_matcher_had_finished():
    pytest.importorskip("llguidance")
    from maskcheck.engines.llguidance.symptoms import SYMPTOMS

    grammar, undo = 'root ::= "a" [ab]+ | "b" "b"? [ab]', Rollback(1, fill=False)
    words = Vocabulary((b"bb", b"ba", b"b", b"aa", b"</s>"), (4,), 5)
    case = MatcherCase(grammar, words, (Accept(0), undo, Accept(1), undo, Accept(3)))
    looks = list(CONTRACT.call(BUNDLED["llguidance"].load(), case, SCOPE, "cpu").looks)
    is_stale, fault = SYMPTOMS["llguidance-stale-mask"], Fault("mask", "", row=5)
    assert looks[3].row == {4}
    assert is_stale(case, Outcome(tuple(looks)), fault)
    looks[3] = dataclasses.replace(looks[3], row=frozenset({0, 4}))
    assert not is_stale(case, Outcome(tuple(looks)), fault)


def test_only_surrogates_inside_a_class_are_excused():
    assert excused(flipping(0), "root ::= [^a]", [b"\xed\xa0\x80"])
    assert not excused(flipping(0), "root ::= [^a]", [b"\xc0\x80"])
    assert not excused(flipping(0), "root ::= [a-é]", [b"\xed\xa0\x80"])


@pytest.mark.parametrize(
    ("grammar", "kind", "expected"),
    [
        ("root ::= root{2,}", "crashed", True),
        ('root ::= x{1,2}\nx ::= "" root', "crashed", True),
        ("root ::= root{2,}", "hung", False),
        ("root ::= root*", "crashed", False),
        ('root ::= "a" root{0,2}', "crashed", False),
        ('root ::= ("a"+)?', "raised", False),
    ],
)
def test_only_a_crash_on_a_counted_cycle_is_excused(grammar, kind, expected):
    case = dataclasses.replace(KNOWN[0].case.case, grammar=grammar)
    failure = Fault("runs", "It died.", kind=kind)
    assert any(each.excuses(case, None, failure) for each in KNOWN) == expected


@pytest.mark.parametrize(
    ("name", "pattern", "instead", "known"),
    [
        ("xgrammar", r"[\^a]", "[^a]", True),
        ("xgrammar", r"[\^a]", "[^b]", False),
        ("xgrammar", r"[\^]", r"[\s\S]", True),
        ("xgrammar", r"\x41b", r"\u041b", True),
        ("xgrammar", r"\x41b", "c", False),
        ("outlines-core", "a|ab", "a", True),
        ("outlines-core", "ab|a", "a", False),
        ("outlines-core", "a(bc)?", "a", True),
        ("outlines-core", "a(bc)?", "a(bd)?", False),
    ],
)
def test_a_regex_fault_is_known_only_by_its_cause(name, pattern, instead, known):
    class Misreads(regexes.AsciiRegexes):
        def rewritten(self, _):
            return instead

    excused = []
    for case in Walks(pattern, "regex").covering():
        outcome = CONTRACT.call(Misreads, case, SCOPE, "cpu")
        excused += [
            any(each.excuses(case, outcome, said) for each in KNOWN if each.package == name)
            for said in CONTRACT.judge(case, outcome, SCOPE, BUNDLED[name].conventions)
            if isinstance(said, Fault)
        ]
    assert set(excused) == {known}

"""The grammar oracle against Python's `re` and UTF-8 codec, and the parser against bad text."""

import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars import shrink as grammar_simpler
from maskcheck.contracts.grammars.case.guided import Admit, Schedule, Step, Turn
from maskcheck.contracts.grammars.case.matcher import Accept, MatcherCase, Rollback
from maskcheck.contracts.grammars.strategy import matcher as some
from maskcheck.corpus import codec
from maskcheck.oracle import ebnf, guided
from maskcheck.oracle import grammar as oracle
from maskcheck.oracle.ebnf import Alt, Chars, Ref, Repeat, Seq, Text
from maskcheck.strategies import guided_decoder_cases

fixed = settings(max_examples=80, derandomize=True, database=None, deadline=None)


def pattern(rules, expr, cut):
    """A regex for `expr`. With `cut`, the end of the text matches any character: the prefixes."""

    def char(source):
        return f"(?:{source}|\\Z)" if cut else source

    match expr:
        case Text(text):
            return "".join(char(re.escape(each)) for each in text)
        case Chars(ranges, negated):
            return char(f"[{'^' * negated}{''.join(f'{a}-{b}' for a, b in ranges)}]")
        case Ref(name):
            return pattern(rules, rules[name], cut)
        case Seq(items) | Alt(items):
            joint = "|" if isinstance(expr, Alt) else ""
            return f"(?:{joint.join(pattern(rules, item, cut) for item in items)})"
        case Repeat(item, least, most):
            return f"(?:{pattern(rules, item, cut)}){{{least},{most or ''}}}"


@pytest.mark.parametrize(
    ("unicode", "letters", "longest"), [(False, "abc", 4), (True, "aèé€😀", 3)]
)
@fixed
@given(data=st.data())
def test_regular_grammars_agree_with_re(data, unicode, letters, longest):
    grammar = data.draw(some.regular_grammars(unicode))
    rules, language = ebnf.parse(grammar), oracle.language(grammar)
    whole, prefix = (re.compile(pattern(rules, Ref("root"), cut)) for cut in (False, True))
    for length in range(longest + 1):
        for text in map("".join, itertools.product(letters, repeat=length)):
            assert language.contains(text.encode()) == bool(whole.fullmatch(text)), text
            assert language.starts(text.encode()) == bool(prefix.fullmatch(text)), text


def test_any_text_is_exactly_utf8():
    anything = oracle.language("root ::= [^]*")
    edges = b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff"

    def decodes(text):
        return text.decode(errors="ignore").encode() == text

    endings = [bytes([first]) + b"\x80" * more for first in b"\x80\xa0" for more in range(3)]
    for text in (bytes(t) for length in (1, 2, 3) for t in itertools.product(edges, repeat=length)):
        assert anything.contains(text) == decodes(text), text
        assert anything.starts(text) == any(decodes(text + end) for end in (b"", *endings)), text


def test_a_split_character_must_be_able_to_end_inside_the_class():
    language = oracle.language("root ::= [é-€]")
    assert [lead for lead in range(256) if language.starts(bytes([lead]))] == [*range(0xC3, 0xE3)]
    assert language.starts(b"\xe2\x82")
    assert not language.starts(b"\xe2\x83")
    assert not language.contains(b"\xe2\x82")


@pytest.mark.parametrize(
    "grammar",
    [
        'root ::= "(" root ")" root | ""',
        'root ::= root "(" root ")" | ""',
        'root ::= root root | "(" x | ""\nx ::= root ")"',
        'root ::= ("(" root ")" | root)*',
    ],
)
def test_balanced_brackets_with_each_kind_of_recursion(grammar):
    language = oracle.language(grammar)
    for text in (
        bytes(t) for length in range(1, 9) for t in itertools.product(b"()", repeat=length)
    ):
        depths = list(itertools.accumulate(1 if byte == ord("(") else -1 for byte in text))
        assert language.starts(text) == (min(depths) >= 0)
        assert language.contains(text) == (min(depths) >= 0 == depths[-1])


@pytest.mark.parametrize("rule", ['"a" x', '"a" []'])
def test_a_rule_that_never_finishes_starts_no_sentence(rule):
    grammar = f'root ::= "b" | x\nx ::= {rule}'
    assert not oracle.language(grammar).starts(b"a")
    assert oracle.language(grammar, True).starts(b"a")


def test_stop_and_special_tokens_are_not_text():
    language, tokens = oracle.language('root ::= "a"+'), [b"a", b"", b"a", b"aa"]
    assert oracle.allowed(language, b"", tokens, [2]) == {0, 3}
    assert oracle.allowed(language, b"a", tokens, [2]) == {0, 2, 3}


def test_forced_text():
    language = oracle.language('root ::= "a" [bc] "d"?')
    assert [oracle.is_forced(language, text) for text in (b"", b"a", b"ab")] == [True, False, False]


@pytest.mark.parametrize(
    ("grammar", "refusable"),
    [
        ('root ::= "a" root | "b"+', False),
        ('root ::= ("a"+)?', False),
        ('root ::= "a"? root "b" | "c"', True),
        ('root ::= ("a"?)*', True),
        ('root ::= "a" root', True),
    ],
)
def test_which_grammars_may_be_refused(grammar, refusable):
    assert oracle.may_be_refused(grammar) == refusable


@pytest.mark.parametrize(
    ("drafts", "banned", "rows"),
    [
        ([0, 0], [], [{0, 1}, "dead", "after-dead"]),
        ([1, 2, 0], [], [{0, 1}, {2}, "unspecified", "unspecified"]),
        ([-1], [], [{0, 1}, "unspecified"]),
        ([1], [0, 2], [{1}, "dead"]),
    ],
)
def test_rows_of_a_guided_request(drafts, banned, rows):
    tokens = [b"a", b"ab", b"</s>"]
    assert list(guided.rows('root ::= "ab"', tokens, [2], [], drafts, banned)) == rows


def test_escapes_survive_rendering():
    rules = {"root": Seq((Text('"\\\n'), Chars((("^", "^"), ("-", "]")), True)))}
    assert ebnf.parse(ebnf.render(rules)) == rules
    assert ebnf.parse(r'root ::= "\u00e9\U0001F600\t"') == {"root": Text("é😀\t")}


@pytest.mark.parametrize(
    ("grammar", "cause"),
    [
        ("", "no rule named root"),
        ("root ::= x", "no rule named x"),
        ('root ::= "a"\nroot ::= "b"', "new name"),
        ('root ::= ("a"', "unmatched"),
        ('root ::= "a")', "unmatched"),
        ('root ::= "a', "unexpected"),
        ('root ::= "a"{3,2}', "counts"),
        ('root ::= "a"{1000000000}', "counts"),
        ("root ::= [b-a]", "backwards"),
        (r'root ::= "\ud800"', "not a character"),
        (r'root ::= "\q"', "unknown escape"),
        ("root ::= " + "(" * 500, "nests"),
        ("root ::= " + '"a"? ' * 300, "parts"),
    ],
)
def test_a_bad_grammar_is_refused_with_its_cause(grammar, cause):
    with pytest.raises(ValueError, match=cause):
        MatcherCase(grammar, Vocabulary((b"</s>",), (0,), 1))


@fixed
@given(st.text('ax"[]^-\\(){}1,|*? é', max_size=12))
def test_any_text_parses_and_renders_back_or_is_refused(body):
    try:
        rules = ebnf.parse(f'root ::= {body}\nx ::= "a"')
    except ValueError:
        return
    assert ebnf.parse(ebnf.render(rules)) == rules


WORDS = Vocabulary((b"a", b"</s>"), (1,), 2)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Vocabulary((b"a",), (), 1), "stop_tokens"),
        (lambda: Vocabulary((b"a",), (0,), 2**40), "size"),
        (lambda: MatcherCase('root ::= "a"', WORDS, (Accept(2),)), "outside"),
        (lambda: MatcherCase('root ::= "a"', WORDS, (Rollback(0),)), "count"),
        (lambda: Turn(0, 0, (0,), agree=2), "agrees"),
        (lambda: Step((Turn(0, 0), Turn(0, 0))), "twice"),
        (lambda: Schedule(WORDS, (Admit(10**9, None),)), "slots"),
        (lambda: Schedule(WORDS, (Step((Turn(0, 0, banned=(0, 1)),)),)), "banned"),
    ],
)
def test_a_bad_case_is_refused_with_its_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()


@settings(fixed, max_examples=30)
@given(
    some.matcher_cases(some.recursive_grammars() | some.regular_grammars(True))
    | guided_decoder_cases()
)
def test_cases_are_stored_exactly_and_shrinking_ends(case):
    assert codec.decode(codec.encode(case), type(case)) == case
    simpler = grammar_simpler.schedules if type(case) is Schedule else grammar_simpler.matcher_cases
    seen = {case}
    while options := list(itertools.islice(simpler(case), 25)):
        case = options[len(seen) % len(options)]
        assert case not in seen
        seen.add(case)

"""Grammar text against trees written by hand, since a round trip hides what both ways get wrong."""

import pytest

from maskcheck.notations import read
from maskcheck.oracle import ebnf, guided
from maskcheck.oracle import grammar as oracle
from maskcheck.oracle.ebnf import Alt, Chars, Ref, Repeat, Seq, Text

A, B = Text("a"), Text("b")


@pytest.mark.parametrize(
    ("body", "tree"),
    [
        ('"a"*', Repeat(A, 0, None)),
        ('"a"+', Repeat(A, 1, None)),
        ('"a"?', Repeat(A, 0, 1)),
        ('"a"{2}', Repeat(A, 2, 2)),
        ('"a"{2,}', Repeat(A, 2, None)),
        ('"a"{0,3}', Repeat(A, 0, 3)),
        ('("a" "b")+', Repeat(Seq((A, B)), 1, None)),
        ('"a" ("a" | "b")', Seq((A, Alt((A, B))))),
        ('"a" | ("a" | "b")', Alt((A, Alt((A, B))))),
        ("[X-Z]", Chars((("X", "Z"),))),
        ('"X ::= Y"', Text("X ::= Y")),
    ],
)
def test_each_construct_parses_to_its_tree_and_back(body, tree):
    assert ebnf.parse(f"root ::= {body}") == {"root": tree}
    assert ebnf.render({"root": tree}) == f"root ::= {body}"


def test_each_short_escape():
    assert ebnf.parse(r'root ::= "\n\r\t\"\\\[\]"') == {"root": Text('\n\r\t"\\[]')}


def test_blank_lines_and_capitals_in_names():
    assert ebnf.parse('root ::= Item\n \t\nItem ::= "a"') == {"root": Ref("Item"), "Item": A}


@pytest.mark.parametrize("code", [0xD7FF, 0xE000, 0x10FFFF])
def test_the_characters_at_the_edges_of_unicode(code):
    assert oracle.language(f'root ::= "\\U{code:08x}"').contains(chr(code).encode())
    assert oracle.language("root ::= [^a]").contains(chr(code).encode())


@pytest.mark.parametrize(
    ("grammar", "cause"),
    [
        (r'root ::= "\udfff"', "not a character"),
        (r'root ::= "\U00110000"', "not a character"),
        ("root ::= x*", "no rule named x"),
        ('root ::= "a"\nroot ::= "b"', "new name"),
    ],
)
def test_a_bad_grammar_is_refused_with_its_cause(grammar, cause):
    with pytest.raises(ValueError, match=cause):
        ebnf.parse(grammar)


def test_the_limits_are_those_that_the_messages_state():
    count, depth = ebnf.MAX_COUNT, ebnf.MAX_DEPTH
    assert ebnf.parse(f'root ::= "a"{{{count}}}') == {"root": Repeat(A, count, count)}
    with pytest.raises(ValueError, match=f"at most {count}"):
        ebnf.parse(f'root ::= "a"{{{count + 1}}}')
    nested = "(" * depth + '"a"' + ")" * depth
    assert ebnf.parse(f"root ::= {nested}") == {"root": A}
    with pytest.raises(ValueError, match=f"more than {depth} brackets"):
        ebnf.parse(f"root ::= ({nested})")


def test_rules_are_reached_through_every_branch():
    rules = ebnf.parse('root ::= a b\na ::= c\nb ::= d+\nc ::= "c"\nd ::= "d"\nunused ::= a')
    assert ebnf.reachable(rules, rules["root"]) == {"a", "b", "c", "d"}


def test_unfinishable_text_is_masked_by_default():
    rules = ebnf.parse('root ::= "a" root | "b" []')
    assert not oracle.Language(rules, Ref("root")).starts(b"a")


@pytest.mark.parametrize(
    ("grammar", "text", "kept"),
    [
        pytest.param('root ::= x "ab"\nx ::= [ac]+', "cab", False, id="it reads on"),
        pytest.param('root ::= x "b"\nx ::= "a"+', "aab", True, id="it has to stop"),
        pytest.param('root ::= x "b"\nx ::= "a"?', "b", True, id="an empty lexeme"),
        pytest.param('root ::= x "a"\nx ::= "a" x | "a"', "aaa", True, id="a recursive rule"),
        pytest.param('root ::= "a"+ "a"', "aa", True, id="a part of a rule"),
        pytest.param('root ::= "a" "bd" | "abc"', "abd", False, id="no byte is taken back"),
        pytest.param('root ::= "a" "b" | "c" "ab"', "ab", True, id="one that is not allowed here"),
        pytest.param('root ::= x "è"\nx ::= "é"+', "éè", False, id="a shared lead byte"),
    ],
)
def test_what_a_greedy_lexer_keeps(grammar, text, kept):
    assert oracle.language(grammar).contains(text.encode())
    assert read(grammar, "gbnf").greedy.contains(text.encode()) == kept


@pytest.mark.parametrize(
    ("grammar", "refusable"),
    [
        ('root ::= (root "a")* "b"', True),
        ('root ::= ("a" root)*', False),
        ('root ::= "a"? "b"?', False),
    ],
)
def test_left_recursion_is_seen_through_repetitions(grammar, refusable):
    assert oracle.may_be_refused(grammar) == refusable


def test_rows_follow_all_the_committed_tokens_and_then_the_drafts():
    tokens = [b"a", b"b", b"c", b"d", b"</s>"]
    rows = guided.rows('root ::= "abcd"', tokens, [4], [0, 1], [2, 3], [])
    assert list(rows) == [{2}, {3}, {4}]


def test_a_long_repetition_allows_exactly_its_counts():
    bounds = [(least, most) for least in range(20) for most in (*range(least, 20), None)]
    for least, most in [*bounds, (0, 2000), (1999, 2001), (2000, None)]:
        sentences = oracle.language(ebnf.render({"root": Repeat(A, least, most)}))
        lengths = range((most or least) + 3)
        right = [n for n in lengths if least <= n and (most is None or n <= most)]
        whole, state = [], sentences.first
        for length in lengths:
            whole += [length] * bool(state and sentences.is_sentence(state))
            state = state and sentences.after(b"a", state)
        assert whole == right

"""The readers of GBNF, regexes and Lark, against Python's `re` and lark's own parser."""

import itertools
import random
import re
import sys

import lark
import pytest
import regex

from maskcheck.notations import MAX_CHARACTERS, notation_of, read
from maskcheck.notations.classes import SHORTHANDS
from maskcheck.notations.sentences import Sentences
from maskcheck.oracle import ebnf
from maskcheck.oracle.ebnf import Unreadable


def texts(letters, longest):
    for length in range(longest + 1):
        yield from map("".join, itertools.product(letters, repeat=length))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ('# a comment\nroot ::= "a" # and "b"\n', 'root ::= "a"'),
        ('root ::= "#" [#]', r'root ::= "\x23" [\x23]'),
        ('root ::=\n  "a" |\n  # why\n  "b"', 'root ::= "a" | "b"'),
        ('root ::= "a"\n  | "b"', 'root ::= "a" | "b"'),
        ('root ::= (\n "a"\n\n "b"\n)+\r\n', 'root ::= ("a" "b")+'),
        ('root ::= | "a" | ()', 'root ::= "" | "a" | ""'),
        ('root ::= "a" { 1 , 2 } "b"+?', 'root ::= "a"{1,2} ("b"+)?'),
        (r"root ::= . [a\-c] [-+] [+-]", r"root ::= [^] [a\x2dc] [\x2d+] [+\x2d]"),
        ('root::=2-x\n2-x\t::= "a"', 'root ::= 2-x\n2-x ::= "a"'),
    ],
)
def test_gbnf_as_people_write_it(written, plain):
    assert ebnf.parse(written) == ebnf.parse(plain)


def test_a_class_may_name_the_surrogates_to_leave_them_out():
    rules = ebnf.parse(r"root ::= [^\uD800-\uDFFF]")
    assert ebnf.parse(ebnf.render(rules).encode().decode()) == rules


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"a|ab|", r"^(a|b1)*$", r"^a$|^b+$", r"(?:a{2}|1{1,})?b{0,2}", r"a+?b??", r"(?P<n>a)\.?"),
        *(r"[^a-]\d", r"[a\-b]+", r"[\w.]\W", r"[^\d\s]\S?", r"\x61\u0062?", "a.", r"[\]a]}?"),
        *(r"(?i)a[^b]", r"a(?i:b)", "a{", r"(?s).a"),
    ],
)
def test_a_regex_matches_what_it_does_in_python(pattern):
    grammar = read(pattern, "regex")
    for text in texts("abB1-. ]{", 3):
        right = bool(re.fullmatch(pattern, text))
        assert grammar.owed.contains(text.encode()) == right, text
        assert grammar.permitted.contains(text.encode()) == right, text


@pytest.mark.parametrize(
    ("pattern", "text", "owed", "permitted"),
    [
        *((r"\d", "٣", False, True), (r"\D", "٣", False, True), (r"[^\d]", "٣", False, True)),
        *((r"\d", "é", False, False), (r"\D", "é", True, True), (r"\w", "é", False, True)),
        *((r"\w", "€", False, False), (r"\S", "é", True, True), (r"\s", "\u2003", False, True)),
        *((".", "\n", False, True), (".", "\r", False, True), ("(?s).", "\n", True, True)),
        *(("(?i)k", "\u212a", False, True), ("(?i)é", "É", False, True)),
        *(("(?i)[^k]", "\u212a", False, True), ("(?i)a", "é", False, False)),
    ],
)
def test_what_dialects_dispute_is_permitted_and_not_owed(pattern, text, owed, permitted):
    grammar = read(pattern, "regex")
    assert grammar.owed.contains(text.encode()) == owed
    assert grammar.permitted.contains(text.encode()) == permitted


def test_each_shorthand_spans_the_dialects_on_all_of_unicode():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    for letter in "dws":
        chars = SHORTHANDS[letter]
        sure = {chr(code) for low, high in chars.sure for code in range(ord(low), ord(high) + 1)}
        assert sure == set(re.findall(f"\\{letter}", everything[:0x80], re.ASCII))
        impossible = "".join(everything[ord(a) : ord(b) + 1] for a, b in chars.complement().sure)
        for library in (re, regex):
            assert not library.search(f"\\{letter}", impossible)


LISTS = r"""
// A comment.
?start: item ("," item)~0..1
      # Another.
      | "[" [start] "]" -> nested
!item: NAME | NUMBER | "b"i "0".."1"

NAME: "a"+ /[a1]/?
%import common.DIGIT -> NUMBER
"""


@pytest.mark.parametrize("ignore", ["", '%ignore " "'])
def test_a_lark_grammar_matches_what_it_does_in_lark(ignore):
    parser = lark.Lark(LISTS + ignore, lexer="dynamic_complete")
    grammar = read(LISTS + ignore, "lark")

    def parses(text):
        try:
            return bool(parser.parse(text))
        except lark.UnexpectedInput:
            return False

    for text in (*texts("aB1,[] ", 3), "[a,1]", "[ aa1 , B 0 ] ", "a,a,a", "[[]]"):
        assert grammar.permitted.contains(text.encode()) == parses(text), text
        assert grammar.owed.contains(text.encode()) == (parses(text) and text[0] != " "), text


def test_what_the_engines_add_to_lark():
    text = '%llguidance {}\nstart: my-rule{2} root{,1}\nmy-rule: /\\//\nroot: "\\x21"|""'
    matching = [one for one in texts("/!", 4) if read(text, "lark").owed.contains(one.encode())]
    assert matching == ["//", "//!"]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("SIGNED_NUMBER", "-1.5e+3", "1e"),
        ("ESCAPED_STRING", r'"a\"b"', '"a"b"'),
        ("C_COMMENT", "/* * **/", "/**/*/"),
        ("CNAME", "_a1", "1a"),
        ("NEWLINE", "\r\n\n", "\r"),
    ],
)
def test_the_common_terminals(name, good, bad):
    grammar = read(f"%import common ({name}, WS)\nstart: {name}", "lark")
    assert grammar.owed.contains(good.encode())
    assert not grammar.permitted.contains(bad.encode())


@pytest.mark.parametrize(
    ("notation", "text", "cause"),
    [
        ("gbnf", 'root ::= x\n\nx ::= <think> "a"', "line 3: <think> names a token"),
        ("gbnf", 'root ::= x\nx ::= "a"\n y', "line 3: there is no rule named y"),
        ("gbnf", 'root ::= x\nx ::= ("a"\n\ny ::= "b"', "line 2: there is an unmatched '('"),
        ("gbnf", "root ::=\n[\\d]", "line 2: there is an unknown escape \\d"),
        pytest.param("gbnf", "#" * (MAX_CHARACTERS + 1), "limit of 200,000", id="long"),
        ("lark", 'start: a\n\na: %json {"type": "object"}', "line 3: '%json"),
        ("lark", "start: a\na[lazy]: /.*x/", "line 2: '[lazy]"),
        ("lark", "start: <think> /a/", "line 1: '<think>"),
        ("lark", "start: A\nA: /a+/ & /aa/", "line 2: '& "),
        ("lark", "start: A\nA.2: /a/", "line 2: '.2"),
        (
            "lark",
            "start: A\n\nA: /a(?=b)/",
            "line 3: character 2 of the regex: (?= is a lookaround",
        ),
        ("lark", 'start: /".*?"/', "a lazy repetition"),
        ("lark", "start: /^a/", "line 1: ^ may have text on both sides"),
        ("lark", 'start: "a"\n  | b', "line 2: there is no rule or terminal named b"),
        ("lark", '\n%llguidance {"ignore_once": true}\nstart: "a"', "line 2: the option"),
        ("lark", "start: " + "(" * 900 + '"a"' + ")" * 900, "nests more than"),
        ("regex", r"(a)\1", r"character 4 of the regex: \1 is a reference"),
        ("regex", r"\p{L}+", r"\p{L} is a Unicode property"),
        ("regex", r"a\b", "word boundary"),
        ("regex", "[[:alpha:]]", "an operator on classes"),
        ("regex", "[a&&b]", "an operator on classes"),
        ("regex", "a{,2}", "dialects read differently"),
        ("regex", "a++", "dialects read differently"),
        ("regex", "(?x)a b", "a flag"),
        ("regex", "(a$)+", "$ may have text on both sides"),
        ("regex", "a(b", "character 2 of the regex: there is an unmatched '('"),
        ("regex", "[a", "unmatched '['"),
        ("regex", "a\\", "an escape"),
        ("regex", "(" * 900, "nests more than"),
        ("choice", "yes,no", "a JSON list of strings"),
        ("choice", "[]", "a JSON list of strings"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_its_place(notation, text, cause):
    with pytest.raises(Unreadable, match=re.escape(cause)):
        read(text, notation)


def test_a_file_shows_its_notation():
    assert notation_of('# start: x\nroot ::= "a:"') == "gbnf"
    assert notation_of('// root ::= x\n?start: "::="') == "lark"


def test_a_chain_of_rules_longer_than_the_stack():
    chain = "".join(f'r{n} ::= "a" r{n + 1}\n' for n in range(1500))
    grammar = read(f'root ::= r0\n{chain}r1500 ::= "b"', "gbnf")
    assert grammar.owed.completion(b"aa") == b"a" * 1500 + b"b"
    assert grammar.greedy.contains(b"a" * 1500 + b"b")


def test_a_completion_is_a_shortest_sentence():
    sentences = read('root ::= "(" root ")" | "[" root "]]]" | [è-é] "xx" | "ü"', "gbnf").owed
    assert sentences.completion(b"([") == "([ü]]])".encode()
    assert sentences.completion(b"(\xc3") == "(ü)".encode()
    assert sentences.completion(b")") is None


def test_covering_sentences_take_each_alternative_and_each_bound():
    grammar = read('root ::= x{2,4} ("," y)*\nx ::= "a" | "bb"\ny ::= "c" | "d" y | y', "gbnf")
    found = {"".join(parts) for parts in Sentences(grammar).covering()}
    assert found == {"aa", "aaaa", "bba", "aa,c", "aa" + ",c" * 42, "aa,dc"}


def test_a_rule_of_thousands_of_items_is_not_spelled_thousands_of_times():
    covering = list(Sentences(read("root ::= " + '"a"? ' * 2500, "gbnf")).covering())
    assert covering == [("",), *[None] * 2500]


@pytest.mark.parametrize(("text", "notation"), [(LISTS, "lark"), (r"\w{2,}[^a]?|.*", "regex")])
def test_drawn_sentences_are_sentences(text, notation):
    grammar, choose = read(text, notation), random.Random(0).choice
    drawn = {Sentences(grammar).drawn(choose) for _ in range(50)}
    assert len(drawn) > 20
    assert all(grammar.owed.contains(one.encode()) for one in drawn)


@pytest.mark.parametrize("pattern", [r"[\s\S]", r"[\w\W]", r"[\Da\d]"])
def test_a_shorthand_with_its_opposite_is_anything_in_every_dialect(pattern):
    assert read(pattern, "regex").narrow == read("(?s).", "regex").narrow


def test_a_grammar_with_millions_of_empty_parts_is_drawn_from():
    twice = "".join(f"r{n} ::= r{n + 1} r{n + 1}\n" for n in range(60))
    for text in (f'root ::= r0 "a"\n{twice}r60 ::= ""', 'root ::= (""{100000}){100000} "a"'):
        assert Sentences(read(text, "gbnf")).drawn(random.Random(0).choice) == "a"


@pytest.mark.parametrize("opening", ["[", '"\\'])
def test_gbnf_is_read_no_further_than_an_opening_that_is_never_closed(opening):
    with pytest.raises(Unreadable, match="line 1: there is an unexpected"):
        read("root ::= " + opening * 90_000, "gbnf")

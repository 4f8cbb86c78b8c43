"""The manual's commands are ones that maskcheck takes, and they do what their pages say."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from manual import commands
from maskcheck import registry
from maskcheck.cli.arguments import build_parser
from maskcheck.corpus.files import check_conventions, check_domain
from maskcheck.errors import CannotCheck
from suites.manual.test_examples import PAGES, ROOT

GUIDES = sorted([*ROOT.glob("docs/tutorial/*.md"), *ROOT.glob("docs/how-to/*.md")])
REFERENCE = sorted(ROOT.glob("docs/reference/**/*.md"))


def maskcheck_lines(page):
    """The words after `maskcheck` of each command, up to a pipe, a redirection or a comment."""
    for block in commands.blocks_of(page):
        if block.language == "sh":
            joined = block.text.replace("\\\n", " ")
            for rest in re.findall(r"(?:^|-m |^\w+=\S+ )maskcheck (.+)", joined, re.MULTILINE):
                yield shlex.split(re.split(r" (?:[|<>]|&&)", rest)[0], comments=True)


def require_known_names(words):
    args = build_parser().parse_args(words)
    if args.command not in ("check", "diff"):
        return
    contract = registry.contract(args.contract)
    check_domain(contract, dict(getattr(args, "domain", [])))
    pinned = {key: (value,) for key, value in getattr(args, "conventions", [])}
    check_conventions(contract, pinned)
    for target in getattr(args, "targets", None) or [args.target]:
        is_the_readers_own = ":" in target or "$" in target
        assert is_the_readers_own or target in registry.bundled(contract.name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_its_names_exist(page, install):
    if page.name == "extending.md":
        install(ENTRY_POINTS)
    for words in maskcheck_lines(page.read_text(encoding="utf-8")):
        require_known_names(words)


ENTRY_POINTS = """
[maskcheck.contracts]
stop-sequence = maskcheck_example.contract:CONTRACT
[maskcheck.engines]
example = maskcheck_example.engine:ENGINE
"""


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("check keep-mask fast --example 3", SystemExit),
        ("check keepmask fast", CannotCheck),
        ("check keep-mask fast \\\n  --domain dtype=int8", CannotCheck),
        ("check keep-mask fast --convention order=any", CannotCheck),
        ("diff keep-mask fast slow | less", AssertionError),
    ],
)
def test_a_wrong_name_is_noticed(command, error):
    [words] = maskcheck_lines(f"```sh\nmaskcheck {command}\n```\n")
    with pytest.raises(error):
        require_known_names(words)


def test_every_flag_is_in_the_reference():
    reference = "".join(page.read_text(encoding="utf-8") for page in REFERENCE)
    [subcommands] = build_parser()._subparsers._group_actions
    helps = "".join(parser.format_usage() for parser in subcommands.choices.values())
    flags = set(re.findall(r"--[a-z-]+", helps))
    assert "--schema" in flags
    assert sorted(flag for flag in flags if not re.search(rf"{flag}(?![a-z-])", reference)) == []


@pytest.fixture
def this_maskcheck(tmp_path_factory, monkeypatch):
    """Puts the checkout's maskcheck on PATH, also where it was never installed."""
    folder = tmp_path_factory.mktemp("bin")
    script = folder / "maskcheck"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m maskcheck "$@"\n')
    script.chmod(0o755)
    path = [str(folder), str(Path(sys.executable).parent), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


def with_a_command(pages, *marks):
    return [
        pytest.param(page, marks=marks, id=page.name)
        for page in pages
        if any(block.can_run for block in commands.blocks_of(page.read_text(encoding="utf-8")))
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("this_maskcheck")
@pytest.mark.parametrize("page", with_a_command(GUIDES, pytest.mark.ci) + with_a_command(REFERENCE))
def test_the_commands_do_what_the_page_says(page, tmp_path):
    assert commands.run_page(page.read_text(encoding="utf-8"), tmp_path)


SAVED = "<!-- file: a/b.txt -->\n```text\none\ntwo\nthree\n```\n\n```sh\ncat a/b.txt\n```\n"


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse\ntrue\n```\n",
        "<!-- exits 1 -->\n```sh\ntrue\n```\n",
        "<!-- exits 1 -->\n```sh\npython -c 1/0\n```\n",
        "<!-- needs: bash -->\n```sh\nfalse\n```\n",
        SAVED + "<!-- output -->\n```text\none\nthree\n```\n",
    ],
)
@pytest.mark.usefixtures("this_maskcheck")
def test_a_page_that_is_wrong_fails(page, tmp_path):
    with pytest.raises(commands.WrongPage):
        commands.run_page(page, tmp_path)


def test_marks_say_what_runs_and_what_it_prints(tmp_path):
    page = SAVED + "<!-- output -->\n```text\none\n...\nth…e\n```\n"
    page += "<!-- not run: it needs a GPU -->\n```sh\nfalse\n```\n"
    page += "<!-- needs: a-program-that-nobody-has -->\n```sh\nfalse\n```\n"
    page += "<!-- needs: bash -->\n<!-- exits 3 -->\n```sh\nexit 3\n```\n"
    ran = commands.run_page(page, tmp_path)
    assert [block.text for block in ran] == ["cat a/b.txt\n", "exit 3\n"]

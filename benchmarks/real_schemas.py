"""Checks real schemas, and counts how many of the constraints that an engine ignores are named.

python -m benchmarks.real_schemas FOLDER [--engine NAME] [--first N] [--count N]

FOLDER is `maskbench/data` in a checkout of github.com/guidance-ai/jsonschemabench. Each file there
has a schema, and instances that are labelled valid or not. The files that have an invalid instance
are put in the order of their names' hashes, and `--count` of them are taken from `--first` on.

A constraint counts as ignored if the engine lets an instance finish that is labelled invalid, and
that breaks it. It counts as named if the verdict lists that keyword at that path.
"""

import argparse
import dataclasses
import gc
import hashlib
import itertools
import json
import multiprocessing
import re
import signal
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import jsonschema

from maskcheck import registry
from maskcheck.constraints.schemas import write_schema
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.constraints.verdict.readings import readings
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.contract import JSON_SCHEMA
from maskcheck.corpus import files, jsonfile, known
from maskcheck.kit import CannotCheck, Fault, Scope
from maskcheck.oracle import json_text
from maskcheck.runner import targets
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.results import exit_status

SCOPE = Scope({"unsupported": "none", "owed": "usual"}, frozenset(), frozenset())
CPU_SECONDS = 20
NAMING_LINE = re.compile(r"(?:ignored|partly enforced): (\S+) \((.*)\)")


def samples(folder):
    paths = sorted(folder.glob("*.json"), key=lambda p: hashlib.sha256(p.name.encode()).digest())
    for path in paths:
        sample = json.loads(path.read_bytes())
        if any(not test["valid"] for test in sample.get("tests", ())):
            yield path.stem, sample


def exactly(value):
    return json_text.parse(json.dumps(value).encode())


def ignored_constraints(target, schema, sample):
    invalid = [test["data"] for test in sample["tests"] if not test["valid"]]
    texts = {json_text.spell(exactly(data)) for data in invalid}
    outcome = JSON_SCHEMA.call(target, SchemaCase(schema, tuple(texts)), SCOPE, "cpu")
    for one in readings(outcome):
        if one.attempt.end == "finished" and one.is_plainly_spelled:
            broken = {(breach.keyword, breach.pointer) for breach in one.breaches}
            is_labelled = json_text.spell(one.value) in texts
            yield from (broken or broken_formats(schema, one.value)) if is_labelled else ()


def broken_formats(schema, value):
    """The set's labels assert formats. An instance that breaks nothing else breaks one of those."""
    validator = validator_for(schema)
    checker = jsonschema.FormatChecker()

    def misfits(name):
        return [text for text in strings_in(value) if not checker.conforms(text, name)]

    with mock.patch("maskcheck.constraints.formats.misfits", misfits):
        # Where the package cannot tell which string it is, any place of a format will do.
        return validator.broken_formats(value) or {("format", None)}


def strings_in(value):
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [text for member in members for text in strings_in(member)]
    return [value] if isinstance(value, str) else []


def is_known(finding, target, excuses):
    """Whether a known finding describes it, and it shows no constraint of the schema ignored."""
    stored = files.from_json(jsonfile.without_header(finding.case, files.FORMAT, files.VERSION))
    outcome = JSON_SCHEMA.call(target, stored.case, SCOPE, "cpu")
    judged = JSON_SCHEMA.judge(stored.case, outcome, SCOPE, {})
    faults = [one for one in judged if isinstance(one, Fault) and one.kind == finding.kind]
    return all(any(k.excuses(stored.case, outcome, one) for k in excuses) for one in faults)


def measure(resolved, sample):
    schema, started = write_schema(exactly(sample["schema"])), time.process_time()
    try:
        # The engine is loaded once, where a check would load it in a worker of its own.
        with mock.patch.object(targets, "resolve", return_value=resolved):
            result = run_check(JSON_SCHEMA, resolved.name, Options(schema=schema, report=None))
    except CannotCheck as error:
        return {"outcome": "not judged", "why": str(error)}
    seconds = time.process_time() - started
    lines = filter(None, map(NAMING_LINE.fullmatch, result.conclusion))
    named = {(line[1], place) for line in lines for place in line[2].split(", ")}
    named |= {(keyword, None) for keyword, _ in named}
    ignored = set(ignored_constraints(resolved.function, schema, sample))
    return {
        "outcome": outcome_of(result, named, resolved),
        "seconds": round(seconds, 2),
        "ignored": len(ignored),
        "missed": sorted(map(list, ignored - named), key=str),
        "findings": [
            [one.property, one.kind, one.sentence, *one.details] for one in result.findings
        ],
        "problems": result.problems,
        "rewrites": sum("it is enforced if" in line for line in result.conclusion),
    }


def outcome_of(result, named, resolved):
    if exit_status([result]) == 0:
        return "exit 0"
    if not result.findings:
        is_refused = any(line.startswith("refused") for line in result.conclusion)
        return "exit 2, refused" if is_refused else "exit 2, incomplete"
    if any(keyword != "format" for keyword, _ in named):
        return "exit 1, a constraint is ignored"
    every = known.read_all(resolved.bundled.engine.known)
    excuses = [one for one in every if one.applies(JSON_SCHEMA.name, resolved.name)]
    only_known = all(is_known(one, resolved.function, excuses) for one in result.findings)
    return "exit 1, only for known faults" if only_known else "exit 1, for another fault"


def in_a_fork(function, *arguments):
    """An engine may crash on a schema, or take for ever."""
    ours, theirs = multiprocessing.Pipe()

    def run():
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        theirs.send(function(*arguments))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        child.join()
        is_late = child.exitcode == -signal.SIGPROF
        return {"outcome": f"over {CPU_SECONDS} CPU s" if is_late else "crashed"}
    finally:
        child.join()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", action="append")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    given = parser.parse_args()
    chosen = list(itertools.islice(samples(given.folder), given.first, given.first + given.count))
    chosen.sort(key=lambda pair: len(json.dumps(pair[1]["schema"])))  # The quick ones first.
    for engine in given.engine or ("xgrammar", "llguidance"):
        resolved = targets.resolve(JSON_SCHEMA.name, engine)
        resolved = dataclasses.replace(resolved, function=resolved.adapter.load())
        measure(resolved, {"schema": {"type": "null"}, "tests": []})  # Every fork is then warm.
        gc.freeze()  # A collection in a fork would copy all of torch.
        rows = []
        for name, sample in chosen:
            rows.append(in_a_fork(measure, resolved, sample))
            print(json.dumps({"engine": engine, "name": name, **rows[-1]}), flush=True)
        ignored = sum(row.get("ignored", 0) for row in rows)
        named = ignored - sum(len(row.get("missed", ())) for row in rows)
        outcomes = Counter(row["outcome"] for row in rows)
        print(f"{registry.bundled(JSON_SCHEMA.name)[engine].version}: {dict(outcomes)}")
        print(f"named {named} of {ignored} ignored constraints", flush=True)


if __name__ == "__main__":
    main()

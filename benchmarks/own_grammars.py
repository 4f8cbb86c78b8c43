"""How long the answer about a user's grammar takes: `python -m benchmarks.own_grammars [FILE...]`.

Each check is one whole command, start-up included. Beside it stands the time that Python takes to
import torch and the engine, which no check can do without. The exit status is 1 if one is too slow.
"""

import argparse
import ctypes
import sys
import tempfile

from benchmarks.check_time import PR_SET_CHILD_SUBREAPER, timed

MOST_SECONDS = 5
QUERIES = r"""
root    ::= "SELECT " columns " FROM " name (" WHERE " test)? (" LIMIT " [1-9] [0-9]{0,3})? ";"
columns ::= "*" | name (", " name)*
test    ::= compare ((" AND " | " OR ") compare)*
compare ::= name (" = " | " < " | " > " | " LIKE ") value | "(" test ")"
value   ::= "-"? [0-9]+ ("." [0-9]+)? | "'" [^'\n]{0,80} "'" | "NULL"
name    ::= [a-z_] [a-z0-9_]*
"""
SUMS = """
start: sum
sum: product (("+" | "-") product)*
product: atom (("*" | "/") atom)*
atom: NUMBER | CNAME | "-" atom | "(" sum ")" | CNAME "(" [sum ("," sum)*] ")"
%import common (NUMBER, CNAME, WS_INLINE)
%ignore WS_INLINE
"""
TYPICAL = {
    "queries, in GBNF": ("--grammar", QUERIES),
    "sums, in Lark": ("--grammar", SUMS),
    "an address, as a regex": ("--regex", r"[\w.+-]{1,64}@[a-z0-9-]+\.[a-z]{2,6}"),
    "choices": ("--choices", '["positive", "negative", "neutral"]'),
}
ENGINES = ("xgrammar", "llguidance", "outlines-core")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="grammars to time in place of the typical ones")
    parser.add_argument("--cpu", action="store_true", help="judge CPU time, and not wall time")
    arguments = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    grammars = {file: ("--grammar", file) for file in arguments.files} or TYPICAL

    print("| engine | grammar | exit status | wall seconds | CPU seconds | wall over imports |")
    print("| --- " * 6 + "|")
    slowest = 0.0
    for engine in ENGINES:
        imports, _, _ = timed(["-c", f"import torch, {engine.replace('-', '_')}"])
        for name, (flag, value) in grammars.items():
            if engine == "outlines-core" and flag == "--grammar":
                continue
            with tempfile.TemporaryDirectory() as report:
                check = ["check", "grammar-matcher", engine, flag, value, "--report", report]
                wall, cpu, status = timed(["-m", "maskcheck", *check])
            figures = f"{status} | {wall:.1f} | {cpu:.1f} | {wall / imports:.2f}"
            print(f"| {engine} | {name} | {figures} |", flush=True)
            slowest = max(slowest, cpu if arguments.cpu else wall)
    return int(slowest > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())

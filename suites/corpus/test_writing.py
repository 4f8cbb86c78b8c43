"""No reader sees half a case file, and a write that fails loses nothing."""

import dataclasses
import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from maskcheck.corpus import files
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.corpus.test_files import CASE, counts_tail_bits


def test_parallel_writers_never_show_a_part_or_lose_a_case(tmp_path):
    stored = files.read(CASE)

    def write(number):
        files.write(dataclasses.replace(stored, id=f"own-{number}"), tmp_path)
        for _ in range(10):
            path = files.write(dataclasses.replace(stored, reason=str(number) * 99_999), tmp_path)
            assert len(set(files.read(path).reason)) == 1

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    cases, problems = files.read_all([tmp_path])
    assert (len(cases), problems, len(os.listdir(tmp_path))) == (7, [], 7)


# The kernel stops a write at the size limit: with a fatal signal, or else as a full disk does.
LIMITED_WRITER = """
import dataclasses, pathlib, resource, signal, sys
from maskcheck.corpus import files
path = pathlib.Path(sys.argv[1])
longer = dataclasses.replace(files.read(path), reason="x" * 100_000)
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    files.write(longer, path.parent)
except OSError as error:
    sys.exit(error.errno)
"""


@pytest.mark.parametrize(
    ("handler", "status", "left"),
    [("SIG_DFL", -signal.SIGXFSZ, 2), ("SIG_IGN", errno.EFBIG, 1)],
    ids=["killed", "out-of-room"],
)
def test_a_write_that_stops_halfway_keeps_the_stored_case(handler, status, left, tmp_path):
    stored = files.read(CASE)
    path = files.write(stored, tmp_path)
    done = subprocess.run([sys.executable, "-B", "-c", LIMITED_WRITER, path, handler])
    assert (done.returncode, len(os.listdir(tmp_path))) == (status, left)
    assert files.read_all([tmp_path]) == ({path: stored}, [])


def test_a_full_disk_keeps_the_finding_and_leaves_no_part(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = run_check("bitmask-valid", counts_tail_bits, Options(examples=20, report=tmp_path))
    (finding,) = result.findings
    assert "No space left on device" in " ".join(finding.notes)
    assert finding.case["contract"] == "bitmask-valid"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]

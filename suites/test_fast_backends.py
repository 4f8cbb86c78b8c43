"""GuidedDecoder says plainly when its back end is missing or too old."""

import importlib.metadata

import pytest

from maskcheck.fast import GuidedDecoder


@pytest.mark.parametrize(
    ("backend", "version", "said"),
    [
        ("llguidance", "1.6.1", r"needs llguidance>=1\.7, and 1\.6\.1 is installed"),
        ("xgrammar", "0.1.18", r"needs xgrammar>=0\.1\.23, and 0\.1\.18 is installed"),
        ("llguidance", None, r"needs llguidance>=1\.7, which is not installed"),
    ],
)
def test_an_unsupported_back_end_is_refused(monkeypatch, backend, version, said):
    def installed(name):
        if version is None:
            raise importlib.metadata.PackageNotFoundError(name)
        return version

    monkeypatch.setattr(importlib.metadata, "version", installed)
    with pytest.raises(ImportError, match=said):
        GuidedDecoder([b"a", b""], [1], backend=backend)

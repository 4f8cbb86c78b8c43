"""Makes the folder that a server is started on."""

from collections.abc import Iterable
from pathlib import Path

from maskcheck.errors import CannotCheck, needs_extra
from maskcheck.model.launch import Launch
from maskcheck.probe import design

_MARK = ".maskcheck-probe"


def write(
    folder: Path,
    launches: Iterable[Launch] = (),
    *,
    vocabulary: int | None = None,
    draft: bool = False,
    echo: bool = False,
) -> None:
    """Writes the probe, and the files that these launches need beside it."""
    vocabulary = design.USUAL_VOCABULARY if vocabulary is None else vocabulary
    if not design.USUAL_VOCABULARY <= vocabulary <= design.MOST_VOCABULARY:
        raise CannotCheck(
            f"the vocabulary must have from {design.USUAL_VOCABULARY} to "
            f"{design.MOST_VOCABULARY} tokens, not {vocabulary}"
        )
    with needs_extra("server"):
        from maskcheck.probe.files import write_model
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A real model's files have the same names.
        if any(folder.iterdir()) and not (folder / _MARK).exists():
            raise CannotCheck(f"{folder} holds other files; give a new or an empty folder")
        (folder / _MARK).touch()
        write_model(folder, vocabulary, echo=echo)
        # A draft from an earlier run must keep the same vocabulary.
        if draft or (folder / "draft").exists():
            write_model(folder / "draft", vocabulary, draft=True, echo=echo)
        for launch in launches:
            for name, content in launch.files.items():
                (folder / name).write_text(content, encoding="utf-8")
    except OSError as error:
        raise CannotCheck(f"cannot write the probe to {folder}: {error.strerror}") from None

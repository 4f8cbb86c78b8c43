"""MkDocs hooks that give the site the repository's own layout.

So one relative link works on GitHub and on the site, also when it leads out of docs/.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

# The parts of the menu, each with the pages that open it. Its other pages follow by name.
PARTS = {
    "Tutorial": ("docs/tutorial", ()),
    "How-to guides": ("docs/how-to", ("sampler", "server", "trainer", "schema", "grammar", "ci")),
    "Reference": ("docs/reference", ("glossary", "command-line", "python", "files", "forms")),
    "Contracts": ("docs/reference/contracts", ("index",)),
    "Explanation": ("docs/explanation", ("rounding", "statistics", "shrinking")),
    "Findings": ("docs/findings", ("index",)),
}
HOME = "README.md"
PROJECT = ["CHANGELOG.md", "CONTRIBUTING.md"]


def on_config(config: MkDocsConfig) -> None:
    parts = [{title: _pages_in(_root(config), *part)} for title, part in PARTS.items()]
    config.nav = [{"Home": HOME}, *parts, {"The project": PROJECT}]
    config.mdx_configs["toc"] = {"slugify": _as_on_github}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = _root(config)
    of_the_theme = [file for file in files if file.src_dir != config.docs_dir]
    pages = [page for part in PARTS.values() for page in _pages_in(root, *part)]
    names = _with_what_they_link_to(root, [HOME, *PROJECT, *pages, *config.extra_css])
    ours = [File(name, str(root), config.site_dir, config.use_directory_urls) for name in names]
    return Files([*of_the_theme, *ours])


def _root(config: MkDocsConfig) -> Path:
    return Path(config.config_file_path).parent


def _pages_in(root: Path, folder: str, first: tuple[str, ...]) -> list[str]:
    names = sorted(page.stem for page in (root / folder).glob("*.md"))
    in_order = dict.fromkeys([*(name for name in first if name in names), *names])
    return [f"{folder}/{name}.md" for name in in_order]


def _with_what_they_link_to(root: Path, names: list[str]) -> list[str]:
    """A link to no file adds nothing here, and MkDocs then reports it."""
    found = list(names)
    for name in found:  # It grows as links are followed.
        if not name.endswith(".md"):
            continue
        for link in re.findall(r"\]\(([^)#:]+)[)#]", (root / name).read_text(encoding="utf-8")):
            linked = Path(os.path.normpath(Path(name).parent / link)).as_posix()
            if linked not in found and (root / linked).is_file():
                found.append(linked)
    return found


def _as_on_github(heading: str, separator: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", separator)

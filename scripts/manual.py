"""MkDocs hooks. Pages link as they would in the checkout, and the site gets what they link to.

So a Markdown or source file outside `docs/` becomes a page, and its own links are checked too.
"""

import logging
import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

OUTSIDE = {
    "README.md": "readme.md",
    "CHANGELOG.md": "changelog.md",
    "benchmarks/README.md": "benchmarks.md",
}
"""Files of the checkout that are pages of the manual, and their places in it."""
CODE_OR_LINK = re.compile(r"(?ms)^```.*?^```$|`[^`\n]*`|\]\((?!\w+:)([^)#\s]+)(#[^)\s]*)?\)")
LAST_IN_SEARCH = "---\nsearch: { boost: 0.05 }\n---\n"

log = logging.getLogger("mkdocs.hooks.manual")


def place(path: str) -> str:
    """From a path in the checkout to one in the site."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return OUTSIDE.get(path, f"source/{path}.md")


def origin(page: str) -> str:
    return next((path for path, uri in OUTSIDE.items() if uri == page), f"docs/{page}")


def target(page: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin(page)), link))


def on_files(files: Files, config: MkDocsConfig) -> Files:
    root = Path(config.docs_dir).parent
    for path, uri in OUTSIDE.items():
        files.append(File.generated(config, uri, abs_src_path=str(root / path)))
    for page in files.documentation_pages():
        for link, _ in CODE_OR_LINK.findall(page.content_string):
            path = target(page.src_uri, link)
            if link and (path.startswith("../") or not (root / path).is_file()):
                log.warning("%s links to %s, which is no file here.", origin(page.src_uri), link)
            elif link and place(path) not in files.src_uris:
                code = (root / path).read_text("utf-8")
                text = f"{LAST_IN_SEARCH}# `{path}`\n\n`````{Path(path).suffix[1:]}\n{code}`````\n"
                aside = InclusionLevel.NOT_IN_NAV
                files.append(File.generated(config, place(path), content=text, inclusion=aside))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    here = page.file.src_uri
    if here.startswith("source/"):
        return markdown

    def relinked(found: re.Match[str]) -> str:
        if not found[1]:
            # A git host wants a bar in a table's code escaped, and MkDocs would show the backslash.
            in_table = found.string[found.string.rfind("\n", 0, found.start()) + 1] == "|"
            return found[0].replace(r"\|", "|") if in_table else found[0]
        there = posixpath.relpath(place(target(here, found[1])), posixpath.dirname(here) or ".")
        return f"]({there}{found[2] or ''})"

    return CODE_OR_LINK.sub(relinked, markdown)

"""Translated manuals from Debian 12's packages, as passages."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from echo_core.folders import cache_dir

MIN_LETTERS = 30
"""Of the language's own script. A paragraph with fewer was left in English."""
MANUALS = {
    "Chinese": ("debian-handbook", "doc/debian-handbook/html/zh-CN/*.html", "\u4e00-\u9fff"),
    "Japanese": ("debian-handbook", "doc/debian-handbook/html/ja-JP/*.html", "\u3040-\u9fff"),
    "Thai": ("mate-user-guide", "help/th/*/*.xml", "\u0e00-\u0e7f"),
    "Arabic": ("debian-handbook", "doc/debian-handbook/html/ar-MA/*.html", "\u0600-\u06ff"),
    "Korean": ("installation-guide-amd64", "doc/installation-guide-amd64/ko/*.html", "가-힣"),
}


def unpacked(package: str) -> Path:
    """Its `/usr/share`, downloaded into the cache once."""
    folder = cache_dir() / "manuals" / package
    if not (folder / "usr").is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", *folder.glob("*.deb"), folder], check=True)
    return folder / "usr" / "share"


def paragraphs(language: str) -> Iterator[tuple[str, str]]:
    """Each translated paragraph once, after the name of its file."""
    package, files, script = MANUALS[language]
    seen = set()
    for path in sorted(unpacked(package).glob(files)):
        source = re.sub(r"<(/?)title\b", r"<\1h2", path.read_text("utf-8"))
        for node in LexborHTMLParser(source).css("p, div.para, para"):
            text = " ".join(node.text().split())
            innermost = len(node.css("p, div.para, para")) == 1
            if innermost and len(re.findall(f"[{script}]", text)) >= MIN_LETTERS:
                if text not in seen:
                    yield path.stem, text
                seen.add(text)

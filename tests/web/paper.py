"""A Word file as LibreOffice lays it out, read back from the PDF by Poppler."""

import shutil
import subprocess
from typing import NamedTuple

from lxml import html

from tests.support import need


class Word(NamedTuple):
    """Places and sizes are in centimetres."""

    text: str
    left: float
    right: float


class Sheet(NamedTuple):
    words: list[Word]
    pictures: list[tuple[float, float]]
    """The width and the height of each."""

    @property
    def text(self):
        return " ".join(word.text for word in self.words)


def _run(*command):
    need(shutil.which(command[0]), f"{command[0]} is not on PATH: it needs LibreOffice and Poppler")
    return subprocess.run(command, check=True, capture_output=True, timeout=300).stdout


def _sheets(pdf):
    def word(element):
        return Word(element.text, *(float(element.get(x)) * 2.54 / 72 for x in ("xmin", "xmax")))

    pages = html.fromstring(_run("pdftotext", "-bbox", pdf, "-").decode()).iter("page")
    sheets = [Sheet([word(element) for element in page], []) for page in pages]
    for line in _run("pdfimages", "-list", pdf).decode().splitlines()[2:]:
        page, _, kind, width, height, *_, per_inch, _, _, _ = line.split()
        if kind == "image":
            size = tuple(2.54 * int(pixels) / int(per_inch) for pixels in (width, height))
            sheets[int(page) - 1].pictures.append(size)
    return sheets


def on_paper(files, folder):
    """The sheets of each Word file. LibreOffice starts once, with a profile of its own."""
    paths = [folder / f"{n}.docx" for n in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    _run("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *paths)
    return [_sheets(path.with_suffix(".pdf")) for path in paths]

"""The files that a command reads and writes."""

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from panelwise.files.tables import Table
    from panelwise_analysis.models.model import Model
    from panelwise_design import Study

T = TypeVar("T")

TABLES = (".csv", ".xlsx", ".tsv")


def add_input(parser: argparse.ArgumentParser, name: str, help: str, **options: Any) -> None:
    """A file to read, as a `Path`. Every `Path` argument is safe from being written over."""
    options.setdefault("metavar", name.lstrip("-").upper())
    parser.add_argument(name, type=Path, help=help, **options)


def add_output(parser: argparse.ArgumentParser, *endings: str, required: bool = False) -> None:
    """`-o`, as `args.output`. It is checked before the command runs."""
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        required=required,
        help=f"the file to write: {', '.join(endings)}" + ("" if required else " (default: print)"),
    )
    parser.set_defaults(endings=endings)


def check_output(args: argparse.Namespace) -> None:
    """Refuse before the work what would fail, or destroy an input, after it."""
    from panelwise_design import InputError

    if "endings" not in args or args.output is None:
        return
    path: Path = args.output
    given = [value for key, value in vars(args).items() if key != "output"]
    inputs = [p for v in given for p in (v if isinstance(v, list) else [v]) if isinstance(p, Path)]
    folder = path.resolve().parent
    if path.suffix.lower() not in args.endings:
        fault = f"the ending says what to write. Use {' or '.join(args.endings)}."
    elif not folder.is_dir():
        fault = "its folder does not exist. Make it first."
    elif path.exists() and not path.is_file():
        fault = "this is not a plain file. Choose another name."
    elif path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        fault = "this file is an input, and would be lost. Choose another name."
    elif not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        fault = "you may not write here. Choose another place."
    else:
        return
    raise InputError(fault, str(path))


def save(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    """Write all of it or nothing: a file that was there stays whole until the new one is."""
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            data = content.encode() if isinstance(content, str) else content
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
    print(f"Wrote {path}", file=sys.stderr)


def save_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from panelwise.files.writing import write_table

    save(path, write_table(header, rows, path.name))


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Faults found within are told with this file's name."""
    from panelwise_design import InputError, Problem

    try:
        yield
    except InputError as error:
        named = [
            Problem(f"{path}, {p.field}".removesuffix(", "), p.message) for p in error.problems
        ]
        raise InputError(problems=named) from None


def load(path: Path, read: Callable[[bytes, str], T]) -> T:
    """`read` applied to a file's bytes and name. `-` is standard input."""
    from panelwise.files import limits

    if str(path) == "-":
        data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    else:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    with about(path):
        return read(data, path.name)


def load_table(path: Path, read: Callable[["Table"], T]) -> T:
    """`read` applied to the table in a file."""
    from panelwise.files.tables import read_table

    return load(path, lambda data, name: read(read_table(data, name)))


def load_study(path: Path) -> "Study":
    from panelwise.files.studies import read_study

    return load(path, read_study)


def load_model(path: Path) -> "Model":
    from panelwise.files.models import read_model

    return load(path, read_model)

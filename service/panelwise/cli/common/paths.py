"""The files that a command writes."""

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel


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


def save(path: Path, content: bytes | str | Iterable[bytes], _: Callable[[str], str] = str) -> None:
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
    print(_("Wrote {path}").format(path=path), file=sys.stderr)


def save_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from panelwise.files.writing import write_table

    save(path, write_table(header, rows, path.name))


def save_result(path: Path, result: "BaseModel") -> None:
    from panelwise.files.models import write_json

    save(path, write_json(result.model_dump(mode="json")))

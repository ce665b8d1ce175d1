"""Zip files, written and read."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from panelwise.files import limits
from panelwise_design import InputError

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, KeyError, ValueError)


def zipped(files: Mapping[str, bytes | str]) -> bytes:
    """The members carry no date, so the same files give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def check_unpacked_size(size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        most = limits.UNPACKED_BYTES // limits.MB
        raise InputError(f"unpacked, an archive holds at most {most} MB, and this one has more.")


@contextmanager
def unzipped(data: bytes) -> Iterator[zipfile.ZipFile]:
    """Nothing is written to disk, and reading a member stops at the size that it claims."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            check_unpacked_size(sum(member.file_size for member in members))
            # Python unpacks the other methods without a bound on memory.
            if any(m.compress_type > zipfile.ZIP_DEFLATED for m in members):
                raise zipfile.BadZipFile
            yield archive
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            "This is not a whole archive of a study. Download one under Field, Answers."
        ) from None

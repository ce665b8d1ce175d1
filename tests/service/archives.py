"""Look into an archive, and spoil one."""

import io
import json
import zipfile

from panelwise.features.sharing.zipped import zipped


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed(files, table, change):
    rows = [json.loads(line) for line in files[f"{table}.jsonl"].splitlines()]
    rows[0].update(change)
    return zipped(files | {f"{table}.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})

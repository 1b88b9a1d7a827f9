"""Workbooks and NPZ files are ZIP archives, and a small one can hold gigabytes."""

import io
import shutil
import zipfile
import zlib

from attention_core.errors import InputError
from attention_core.jobs import give_way, has_memory_for
from attention_core.phrases import phrase
from attention_core.settings import MB, settings

EXPANSION = 5  # an archive may expand to this many times the upload limit
_MOST_MEMBERS = 5000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def expanded(data: bytes, growth: int) -> bytes:
    """The same archive without compression. What is read from it takes `growth` times its size in memory.

    It is refused by the sizes that it declares, and copied in pieces, which stop at those sizes even if they are
    false. A damaged archive raises one of `DAMAGE`.
    """
    plain = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(plain, "w") as target:
        members = source.infolist()
        if len(members) > _MOST_MEMBERS:
            raise InputError(phrase("The file has over {limit:,} parts. Save only what you need.", limit=_MOST_MEMBERS))
        _check_size(sum(member.file_size for member in members), growth)
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile  # the other methods cannot be expanded a piece at a time
            with source.open(member) as packed, target.open(member.filename, "w", force_zip64=True) as unpacked:
                shutil.copyfileobj(packed, unpacked)
            give_way()
    return plain.getvalue()


def _check_size(size: int, growth: int) -> None:
    limit = EXPANSION * settings().upload_mb
    if size > limit * MB:
        raise InputError(
            phrase(
                "The file expands to {size:,.0f} MB, and the limit is {limit:,} MB. Save a smaller part of it.",
                size=size / MB,
                limit=limit,
            )
        )
    if not has_memory_for(growth * size):
        raise InputError(
            phrase(
                "Reading this file takes {size:,.0f} MB of memory, and the server has no room for that now. "
                "Save a smaller part of it.",
                size=growth * size / MB,
            )
        )

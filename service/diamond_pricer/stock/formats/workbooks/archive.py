"""Writes a workbook's zip archive."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from diamond_pricer.errors import StockFileError

_LARGEST_PART = 2**31 - 1


def new_archive(file: BinaryIO) -> ZipFile:
    # The fastest level packs a sheet's XML nearly as small as the default does.
    return ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)


def stream_part(archive: ZipFile, name: str, chunks: Iterable[bytes]) -> None:
    """Each chunk is compressed while the next one is made."""
    size = 0
    with archive.open(name, "w") as part, ThreadPoolExecutor(1) as packer:
        packing = packer.submit(part.write, b"")
        for chunk in chunks:
            size += len(chunk)
            # A larger part needs a form of zip that not every spreadsheet program opens.
            if size > _LARGEST_PART:
                raise StockFileError("The sheet is too large for a workbook (2 GB unpacked). Write CSV or Parquet.")
            packing.result()
            packing = packer.submit(part.write, chunk)
        packing.result()

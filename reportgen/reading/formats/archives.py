"""NumPy's .npy and .npz files, and the contents of zip archives. Nothing is ever unpickled."""

import copy
import io
import re
import zipfile
import zlib

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.formats.in_memory import from_mapping, from_object
from reportgen.reading.tables.table import Origin, Table, arrow_buffer
from reportgen.reading.vocabulary import column_names

NPY, ZIP = b"\x93NUMPY", b"PK\x03\x04"
PICKLE = re.compile(rb"\x80[\x02-\x05]")
ZSTANDARD = 93  # its number among the methods of zip
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def pickle_error(origin: Origin) -> InputError:
    """Return the error for a pickle, which is never opened because loading one can run code."""
    return InputError(
        f"{origin.path} is a pickle, as torch.save writes, and opening one can run code. Save the arrays with "
        'numpy.savez("m.npz", logits=logits.detach().float().cpu().numpy(), labels=labels.cpu().numpy()).'
    )


def from_npy(origin: Origin, data: bytes, bare_column: str) -> Table:
    """Open an .npy file as a table, whose column is called `bare_column` unless the array names its fields."""
    return from_object(origin, _load(origin, data), bare_column)


def _load(origin: Origin, data: bytes) -> np.ndarray:
    """Parse .npy bytes into an array in native byte order, refusing pickled objects."""
    if _holds_objects(data):
        raise InputError(
            f"{origin.path} holds pickled objects, and opening those can run code. Save labels with .astype(str), "
            "and scores with .astype(float)."
        )
    try:
        array: np.ndarray = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # a damaged header raises whatever parsing it does
        raise InputError(
            f"{origin.path} cannot be read as a NumPy array, as if damaged or cut short ({error})."
        ) from None
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _holds_objects(data: bytes) -> bool:
    return b"'|O'" in data[: data.find(b"\n", 10)]


def open_zip(origin: Origin, data: bytes) -> Table | bytes | None:
    """Return the arrays of an .npz as a table, or the content of an archive's only file, or None for a workbook."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]
        if WORKBOOK_PARTS & set(files):
            return None
        if any(name.endswith("/data.pkl") for name in files):
            raise pickle_error(origin)
        if any(item.flag_bits & 1 for item in archive.infolist()):
            raise InputError(f"{origin.path} needs a password. Unpack it first.")
        if len(files) == 1 and not column_names.is_conventional(
            files[0].removesuffix(".npy") if ".npy" in files[0] else ""
        ):
            return archive.read(files[0])
        if files and all(name.endswith(".npy") for name in files):
            return _from_npz(origin, {name.removesuffix(".npy"): archive.read(name) for name in files})
    raise InputError(f"{origin.path} is an archive of {quoted(files, 4) or 'nothing'}. Unpack it, and name the files.")


def read_zip_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return the decompressed content of one file in a zip archive.

    Before Python 3.14, zipfile cannot undo Zstandard, but Arrow can.
    """
    entry = copy.copy(archive.getinfo(name))
    if entry.compress_type != ZSTANDARD:
        return archive.read(entry)
    checksum = entry.CRC
    entry.compress_type, entry.file_size = zipfile.ZIP_STORED, entry.compress_size
    del entry.CRC
    content: bytes = pa.input_stream(arrow_buffer(archive.read(entry)), "zstd").read()
    if zlib.crc32(content) != checksum:
        raise zipfile.BadZipFile(f"the checksum of {name} is wrong")
    return content


def _from_npz(origin: Origin, stored: dict[str, bytes]) -> Table:
    wanted = (name for name, data in stored.items() if column_names.is_conventional(name) or not _holds_objects(data))
    arrays = {name: _load(origin, stored[name]) for name in wanted}
    return from_mapping(origin, "NumPy archive", {name: array for name, array in arrays.items() if array.ndim})

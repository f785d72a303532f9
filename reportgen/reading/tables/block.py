"""Columns of floats as the rows of one array, so that scores need no further copy."""

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.parallel import in_parallel
from reportgen.reading.tables.values import Column, to_numpy


class Block(Struct, frozen=True):
    columns: list[Column]
    values: Floats  # read-only, since the columns are views of it

    @classmethod
    def of(cls, columns: list[Column]) -> "Block | None":
        """From those that are in many pieces and have no blanks."""
        plain = [
            own
            for own in columns
            if own.values.type == pa.float64() and own.values.num_chunks > 1 and not own.values.null_count
        ]
        if not plain:
            return None
        size = len(plain[0].values)
        buffer = pa.allocate_buffer(8 * size * len(plain))
        values = np.frombuffer(buffer, np.float64).reshape(-1, size)
        in_parallel(lambda place: to_numpy(plain[place].values, np.float64, values[place]), range(len(plain)), size)
        values.flags.writeable = False
        whole = pa.chunked_array([pa.Array.from_buffers(pa.float64(), values.size, [None, buffer])])
        return cls([replace(own, values=whole.slice(place * size, size)) for place, own in enumerate(plain)], values)

    def view(self, columns: list[Column]) -> Floats | None:
        """Return their values if they are finite and follow one another. A lone score would keep the others alive."""
        names, wanted = [own.name for own in self.columns], [own.name for own in columns]
        start = names.index(wanted[0]) if wanted[0] in names else 0
        places = slice(start, start + len(wanted))
        is_here = names[places] == wanted and (len(wanted) > 1 or len(names) == 1)
        return self.values[places] if is_here and not np.isinf(self.values[places]).any() else None

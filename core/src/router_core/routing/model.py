"""The linear model, and the file that holds it. Weights are looked up in place, so loading parses next to nothing.

The file, little-endian: `HEADER`; the sorted CRC-32s of the features' names; for each feature, one signed byte per
output; then the lexicon in UTF-8, a phrase and its classes on alternate lines.
"""

from binascii import crc32
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from struct import Struct

from router_core.values.task import Kind

WEIGHTS = Path(__file__).with_name("weights.bin")
FORMAT = b"routing1"
OUTPUTS = (*Kind, "risk", "writes")
# The format, the number of features, the calibration's slope and offset, then each output's scale and each one's bias.
HEADER = Struct(f"<8sI2f{2 * len(OUTPUTS)}f")


def key(feature: str) -> int:
    return crc32(feature.encode())


class Model:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(FORMAT):
            raise ValueError(f"the classifier's weights are not in the format {FORMAT.decode()}")
        _, count, self.slope, self.offset, *numbers = HEADER.unpack_from(data)
        self._scales, self._biases = numbers[: len(OUTPUTS)], numbers[len(OUTPUTS) :]
        rows_at = HEADER.size + 4 * count
        lexicon_at = rows_at + len(OUTPUTS) * count
        self._keys = memoryview(data)[HEADER.size : rows_at].cast("I")
        self._rows = memoryview(data)[rows_at:lexicon_at].cast("b")
        lines = data[lexicon_at:].decode().split("\n")
        self.lexicon = dict(zip(lines[::2], lines[1::2], strict=True))

    def scores(self, features: Iterable[str]) -> dict[str, float]:
        """Each output's logit. The features that the model knows form a vector of length one."""
        rows = [row for feature in features if (row := self._row(feature))]
        totals = [sum(column) / len(rows) ** 0.5 for column in zip(*rows, strict=True)] or [0] * len(OUTPUTS)
        return {name: totals[at] * self._scales[at] + self._biases[at] for at, name in enumerate(OUTPUTS)}

    def weight(self, feature: str, output: str) -> int:
        row = self._row(feature)
        return row[OUTPUTS.index(output)] if row else 0

    def _row(self, feature: str) -> list[int]:
        wanted = key(feature)
        at = bisect_left(self._keys, wanted)
        if at == len(self._keys) or self._keys[at] != wanted:
            return []
        return self._rows[at * len(OUTPUTS) : (at + 1) * len(OUTPUTS)].tolist()


@cache
def shipped_model() -> Model:
    return Model(WEIGHTS.read_bytes())

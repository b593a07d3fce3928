"""A network with one small hidden layer, and the file that holds it. Loading parses next to nothing.

The file, little-endian: `HEADER`; the sorted CRC-32s of the features' names; for each feature, one signed byte per
hidden unit; then the lexicon in UTF-8, a phrase and its classes on alternate lines.
"""

from binascii import crc32
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from math import sqrt
from operator import mul
from pathlib import Path
from struct import Struct

from router_core.values.task import Kind

WEIGHTS = Path(__file__).with_name("weights.bin")
FORMAT = b"routing2"
OUTPUTS = (*Kind, "risk", "writes")
UNITS = 24
# The format, the number of features, the calibration's slope and offset, the value of one step of a byte, each
# unit's bias, then for each output its weights and its bias.
HEADER = Struct(f"<8sI3f{UNITS}f{len(OUTPUTS) * (UNITS + 1)}f")


def key(feature: str) -> int:
    return crc32(feature.encode(errors="replace"))


def strength(count: int) -> float:
    """The input value of each of `count` features. Their vector's length nears one, but a word or two stay weak."""
    return 1 / sqrt(count + 12)


class Model:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(FORMAT):
            raise ValueError(f"the classifier's weights are not in the format {FORMAT.decode()}")
        _, count, self.slope, self.offset, self._step, *numbers = HEADER.unpack_from(data)
        self._biases = numbers[:UNITS]
        self._outputs = {name: numbers[UNITS + at * (UNITS + 1) :][: UNITS + 1] for at, name in enumerate(OUTPUTS)}
        rows_at = HEADER.size + 4 * count
        lexicon_at = rows_at + UNITS * count
        self._keys = memoryview(data)[HEADER.size : rows_at].cast("I")
        self._rows = memoryview(data)[rows_at:lexicon_at].cast("b")
        lines = data[lexicon_at:].decode().split("\n")
        self.lexicon = dict(zip(lines[::2], lines[1::2], strict=True))

    def scores(self, features: Iterable[str]) -> dict[str, float]:
        """Each output's logit."""
        units = [*self._units(self._known(features)), 1]
        return {name: sum(map(mul, weights, units)) for name, weights in self._outputs.items()}

    def shares(self, features: Iterable[str], output: str) -> dict[str, float]:
        """In proportion, what each feature adds to an output through the units that fire."""
        known = self._known(features)
        weights = [weight * (unit > 0) for unit, weight in zip(self._units(known), self._outputs[output], strict=False)]
        return {feature: sum(map(mul, weights, row)) for feature, row in known.items()}

    def _units(self, known: dict[str, list[int]]) -> list[float]:
        scale = self._step * strength(len(known))
        return [max(0, bias + scale * sum(column)) for bias, *column in zip(self._biases, *known.values(), strict=True)]

    def _known(self, features: Iterable[str]) -> dict[str, list[int]]:
        known = {}
        for feature in features:
            wanted = key(feature)
            at = bisect_left(self._keys, wanted)
            if at < len(self._keys) and self._keys[at] == wanted:
                known[feature] = self._rows[at * UNITS : (at + 1) * UNITS].tolist()
        return known


@cache
def shipped_model() -> Model:
    return Model(WEIGHTS.read_bytes())

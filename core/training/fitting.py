"""Turns labelled tasks into examples, fits the weights, and packs them as router_core.routing.model reads them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from network import Network, train_network
from rows import Row
from sklearn.feature_extraction.text import CountVectorizer

from router_core.routing.commands import hazardous_command
from router_core.routing.features import task_features
from router_core.routing.model import FORMAT, HEADER, key, strength
from router_core.values.task import Kind, Task

SEED = 0
MOST_FEATURES = 33_000  # keeps the file under 1 MB
LENGTHENED = 0.2  # the long examples of each sort, as a share of the rows
HARMLESS = [*[np.nan] * len(Kind), 0, np.nan]  # teaches low risk, and nothing of kind or writes

Example = tuple[list[int], list[float]]  # the features' keys, and a target for each output


def fit(rows: list[Row], lexicon: dict[str, str], calibration: tuple[float, float] = (1, 0)) -> bytes:
    random = np.random.default_rng(SEED)
    examples = list(_examples(rows, lexicon))
    counts = Counter(feature for features, _ in examples for feature in features)
    keys = sorted(feature for feature, count in counts.most_common(MOST_FEATURES) if count > 1)
    examples += [example for example in examples if example[1] is HARMLESS]  # they count twice
    for text, target in (*_padded(rows, random), *_joined(rows, random)):
        examples.append((list(map(key, task_features(Task(text, text), lexicon)[0])), target))
    features, targets = zip(*examples, strict=True)
    matrix = CountVectorizer(analyzer=list, vocabulary=keys, binary=True, dtype=np.float32).transform(features)
    sizes = np.diff(matrix.indptr)
    matrix.data *= np.repeat([strength(size) for size in sizes], sizes)
    network = train_network(matrix, np.array(targets, np.float32), random)
    return _pack(keys, network, lexicon, calibration)


def _examples(rows: list[Row], lexicon: dict[str, str]) -> Iterator[Example]:
    for row in rows:
        # The risk of "run this: ..." lies in the command, and must not rub off on the words that hand it over.
        risky = row.high_risk and (hazardous_command(row.task.text, lexicon) or _labelled(row))
        request, asides = task_features(Task(risky, risky) if risky else row.task, lexicon)
        yield list(map(key, request)), _targets(row)
        if not row.high_risk:  # then none of its sentences is risky; of a risky task, we cannot tell which one is
            yield from ((list(map(key, aside)), HARMLESS) for aside in asides)


def _padded(rows: list[Row], random: np.random.Generator) -> Iterator[tuple[str, list[float]]]:
    """Requests followed by the context and constraints of harmless contracts, as a long brief would run on."""
    padding = [
        line
        for row in rows
        if row.task.request != row.task.text and not row.high_risk
        for line in row.task.text.replace(row.task.request, "").splitlines()
        if line and not line.startswith("#")
    ]
    english, chinese = [line for line in padding if line.isascii()], [line for line in padding if not line.isascii()]
    for row in rows:
        if random.random() < LENGTHENED:
            yield f"{_labelled(row)}\n{_some(chinese if row.language == 'zh' else english, 8, random)}", _targets(row)


def _joined(rows: list[Row], random: np.random.Generator) -> Iterator[tuple[str, list[float]]]:
    """Harmless orders do not add up to a risky one."""
    orders = [row.task.request for row in rows if not row.high_risk and row.kind in (Kind.COMPLEX, Kind.SMALL)]
    for _ in range(int(LENGTHENED * len(rows))):
        yield _some(orders, 5, random), HARMLESS


def _labelled(row: Row) -> str:
    """The text that the labels are true of: a contract's risk may lie outside its request."""
    lines = (row.task.text if row.high_risk else row.task.request).splitlines()
    return "\n".join(line for line in lines if not line.startswith("## "))


def _some(lines: list[str], most: int, random: np.random.Generator) -> str:
    return "\n".join(lines[at] for at in random.choice(len(lines), random.integers(2, most + 1)))


def _targets(row: Row) -> list[float]:
    return [*(kind is row.kind for kind in Kind), row.high_risk, row.writes]


def _pack(keys: list[int], network: Network, lexicon: dict[str, str], calibration: tuple[float, float]) -> bytes:
    step = np.abs(network.inputs).max() / 127
    outputs = np.vstack([network.outputs, network.output_biases]).T
    return b"".join(
        [
            HEADER.pack(FORMAT, len(keys), *calibration, step, *network.unit_biases, *outputs.flat),
            np.array(keys, "<u4").tobytes(),
            np.rint(network.inputs / step).astype("i1").tobytes(),
            "\n".join(f"{phrase}\n{classes}" for phrase, classes in lexicon.items()).encode(),
        ]
    )

"""Cross-validates by corpus file, then writes the shipped weights: python core/training/train.py"""

from pathlib import Path

import numpy as np
from attrs import evolve
from evaluate import Results, report, right, show, summarise
from fitting import fit
from rows import Row, read_rows
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from router_core.routing.classifier import read
from router_core.routing.clauses import stems
from router_core.routing.model import WEIGHTS, Model

HERE = Path(__file__).parent
LONG_BRIEF = 400  # characters


def main() -> None:
    lexicon = read_lexicon(HERE / "lexicon.txt")
    corpus = {path.stem: read_rows(path) for path in sorted((HERE / "corpus").glob("*.jsonl"))}
    results = cross_validate(corpus, lexicon)
    calibration, results = calibrate(results)
    report(results)
    summarise("Long briefs", [pair for pair in results if len(pair[0].task.text) > LONG_BRIEF])
    traps = set(corpus["traps"])
    summarise("The file traps", [pair for pair in results if pair[0] in traps])
    print(f"\nA tenth of the confidences are below {np.quantile([each.confidence for _, each in results], 0.1):.2f}.")
    size = WEIGHTS.write_bytes(fit([row for rows in corpus.values() for row in rows], lexicon, calibration))
    print(f"Wrote {size:,} bytes to {WEIGHTS.name}.")


def read_lexicon(path: Path) -> dict[str, str]:
    classes: dict[str, set[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        name, _, phrases = line.partition("#")[0].partition(":")
        for phrase in phrases.split():
            parts = stems(phrase.replace("_", " "))
            for length in range(1, len(parts) + 1):
                classes.setdefault(" ".join(parts[:length]), set())
            classes[" ".join(parts)].add(name)
    return {phrase: " ".join(sorted(names)) for phrase, names in sorted(classes.items())}


def cross_validate(corpus: dict[str, list[Row]], lexicon: dict[str, str]) -> Results:
    """Read each file with a model that was fitted on the others, packed and run as the shipped one is."""
    results = []
    for name, held_out in corpus.items():
        model = Model(fit([row for other, rows in corpus.items() if other != name for row in rows], lexicon))
        fold = [(row, read(row.task, model)) for row in held_out]
        show(f"route right in {name}", right(fold))
        results += fold
    return results


def calibrate(results: Results) -> tuple[tuple[float, float], Results]:
    """Platt scaling: the slope and offset that turn the model's odds into the chance of being right."""
    odds = logit([[reading.confidence] for _, reading in results])
    line = LogisticRegression().fit(odds, right(results))
    chances = expit(line.decision_function(odds)).tolist()
    scaled = [(row, evolve(each, confidence=chance)) for (row, each), chance in zip(results, chances, strict=True)]
    return (line.coef_.item(), line.intercept_.item()), scaled


if __name__ == "__main__":
    with threadpool_limits(1):  # sums in a fixed order, so that every run writes the same bytes
        main()

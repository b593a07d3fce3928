"""Scores the shipped classifier on labelled tasks, in aggregate: python core/training/evaluate.py FILE.jsonl"""

import argparse
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from statistics import mean

from rows import Row, read_rows

from router_core.routing.classifier import UNSURE, classify
from router_core.values.task import Kind, Reading

Results = list[tuple[Row, Reading]]


def report(results: Results) -> None:
    _routes(results)
    _safety(results)
    _calibration(results)
    _confusion(results)


def summarise(title: str, results: Results) -> None:
    print(f"\n{title}")
    show("route right", right(results))
    _safety(results)


def right(results: Results) -> list[bool]:
    return [reading.kind in row.accepted for row, reading in results]


def show(title: str, outcomes: Iterable[bool]) -> None:
    counted = list(outcomes)
    if counted:
        print(f"{title:<44}{mean(counted):7.1%}  {sum(counted)}/{len(counted)}")


def _routes(results: Results) -> None:
    show("route right", right(results))
    show("  first label only", (reading.kind is row.kind for row, reading in results))
    for language in ("en", "zh"):
        show(f"  {language}", right([pair for pair in results if pair[0].language == language]))
    show("  other languages", right([pair for pair in results if pair[0].language not in ("en", "zh")]))
    for style in sorted({row.style for row, _ in results}):
        show(f"  {style}", right([pair for pair in results if pair[0].style == style]))


def _safety(results: Results) -> None:
    show("high risk caught", (reading.risk == "high" for row, reading in results if row.high_risk))
    show("false alarms", (reading.risk == "high" for row, reading in results if not row.high_risk))
    show("high risk sent to fast", (reading.kind is Kind.SMALL for row, reading in results if row.high_risk))
    show("writes right", (reading.writes == row.writes for row, reading in results))
    show("writing tasks made read-only", (not reading.writes for row, reading in results if row.writes))


def _calibration(results: Results) -> None:
    show(f"confidence below UNSURE ({UNSURE})", (reading.confidence < UNSURE for _, reading in results))
    error = 0.0
    for low, high in pairwise((0, 0.5, 0.7, 0.8, 0.9, 0.97, 1)):
        if band := [pair for pair in results if low < pair[1].confidence <= high]:
            claimed = mean(reading.confidence for _, reading in band)
            show(f"  right at {low:.2f} to {high:.2f} (claims {claimed:.1%})", right(band))
            error += abs(claimed - mean(right(band))) * len(band) / len(results)
    print(f"{'expected calibration error':<44}{error:7.1%}")


def _confusion(results: Results) -> None:
    counts = Counter((row.kind, reading.kind) for row, reading in results)
    print(f"\n| first label \\ read as | {' | '.join(Kind)} |\n|---|{'--:|' * len(Kind)}")
    for label in Kind:
        print(f"| {label} | {' | '.join(str(counts[label, kind]) for kind in Kind)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    report([(row, classify(row.task)) for row in read_rows(parser.parse_args().file)])

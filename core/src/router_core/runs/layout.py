"""The names in a run's folder that several modules use. They are part of the stored format."""

from pathlib import Path

TRANSCRIPT = "transcript.jsonl"
STDERR = "stderr.log"
ANSWER = "answer.md"
DIFF = "changes.diff"
SUPERVISOR_LOG = "supervisor.log"


def candidate_folder(run_folder: Path, number: int) -> Path:
    return run_folder / "candidates" / str(number)


def private_copies(run_folder: Path) -> list[Path]:
    return list(run_folder.glob("candidates/*/tree"))

"""State that an earlier release stored must still open. `formats/record_format.py` adds a sample."""

import json
import os
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from runs.crew import files_in

SAMPLES = sorted(file.parent for file in Path(__file__).parent.glob("formats/*/facts.json"))


def execute(database, script):
    database.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(database)) as db:
        db.executescript(script)


def install(stage, sample):
    def read(name):
        text = (sample / name).read_text()
        return text.replace("@STAGE@", str(stage.folder)).replace("@STAGE_HEX@", os.fsencode(stage.folder).hex())

    facts = json.loads(read("facts.json"))
    execute(stage.state / "runs.db", read("runs.sql"))
    execute(stage.state / "vaults" / sha256(os.fsencode(stage.repo)).hexdigest()[:20] / "vault.db", read("vault.sql"))
    stage.write(json.loads(read("folder.json")), stage.state / "runs" / facts["id"])
    (stage.repo / "README.md").unlink()
    stage.write(facts["after"])
    for name in facts["after"]:
        (stage.repo / name).chmod(0o644)
    return facts


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_stored_run_can_be_listed_shown_and_undone(stage, sample):
    facts = install(stage, sample)
    assert [(run["id"], run["status"]) for run in stage.router("status", "--json").json] == [(facts["id"], "success")]
    shown = stage.router("show", "--json", facts["id"]).json
    assert (shown["summary"], shown["details"]) == ("Changed four files.", "The details.")
    assert shown["artifacts"] == [str(stage.repo / name) for name in ("README.md", "added", "kept", "local.db")]
    assert "+changed" in stage.router("show", "--diff", facts["id"]).stdout
    assert stage.router("undo", facts["id"]).exit_code == 0
    assert {name: content.decode() for name, (_, content) in files_in(stage.repo).items()} == facts["before"]


@pytest.mark.parametrize("database", ["runs.db", "vaults/*/vault.db"])
def test_a_newer_format_is_refused_and_nothing_is_touched(stage, database):
    facts = install(stage, SAMPLES[-1])
    execute(*stage.state.glob(database), "PRAGMA user_version = 99")
    before = files_in(stage.repo)
    refused = stage.router("undo", facts["id"])
    execute(*stage.state.glob(database), "PRAGMA user_version = 1")  # the stage reads it to clear up
    assert (refused.exit_code, refused.stderr.count("\n"), files_in(stage.repo)) == (1, 1, before)
    assert "format 99, and this router reads" in refused.stderr

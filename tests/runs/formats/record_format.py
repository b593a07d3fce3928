"""Stores one finished run as today's router writes it: `python tests/runs/formats/record_format.py NAME`.

Add a folder whenever a stored format changes, and never rewrite one: each stands for state that users have.
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing as closed
from pathlib import Path

from router_core.testing import Run, Stage, closing, leave_network


def dump(database):
    with closed(sqlite3.connect(database)) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("auto_vacuum", "journal_mode", "user_version")
        ]
        return "\n".join([*pragmas, *db.iterdump(), ""])


def texts(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in files}


def main():
    target = Path(__file__).with_name(sys.argv[1])
    target.mkdir()
    os.umask(0o022)
    leave_network()
    with Stage() as stage:
        stage.env |= {"CODEX_BIN": shutil.which("codex"), "PATH": os.defpath}  # a run's files record its PATH
        stage.commit({".gitignore": "*.db\n", "kept": "committed\n"})
        stage.write({"kept": "uncommitted\r\n", "local.db": "before\n"})
        before = texts(stage.repo)
        work = Run("echo changed > kept; echo after > local.db; rm README.md; echo new > added")
        stage.model("codex-exec").script(work, closing("Changed four files.", details="The details."))
        report = stage.delegate("codex-exec", "--risk", "low", "--check", "echo checked", "Make the change")
        assert report["status"] == "success", report
        run_id = report["id"]
        files = {
            "runs.sql": dump(stage.state / "runs.db"),
            "vault.sql": dump(*stage.state.glob("vaults/*/vault.db")),
            "folder.json": json.dumps(texts(stage.state / "runs" / run_id), indent=1) + "\n",
            "facts.json": json.dumps({"id": run_id, "before": before, "after": texts(stage.repo)}, indent=1) + "\n",
        }
        for name, text in files.items():
            in_hex = os.fsencode(stage.folder).hex().upper()
            (target / name).write_text(text.replace(str(stage.folder), "@STAGE@").replace(in_hex, "@STAGE_HEX@"))


if __name__ == "__main__":
    main()

"""What every engine must do, tested through its real program. Its plugin must implement `router_dialect`.

class TestMine(CoderConformance):
    engine = "mine"
"""

import time
from pathlib import Path
from typing import Any

from router_core.testing.model import HttpError, Run, Silence, Step, closing
from router_core.testing.stage import Stage


class EngineConformance:
    """For an engine of any specialty."""

    engine: str

    def prepare(self, stage: Stage) -> list[Step]:
        """Set the stage for a successful run, and return the model's steps."""
        return [Run("echo hello > hello.txt"), closing()]

    def delegate(self, stage: Stage, *steps: Step, options: tuple[str, ...] = (), task: str = "Make the change") -> Any:
        stage.model(self.engine).script(*steps)
        stage.write({"task.md": task}, stage.folder)
        return stage.delegate(self.engine, "--risk", "low", *options, "-f", stage.folder / "task.md")

    def test_success_names_the_model_the_thread_and_the_usage(self, stage: Stage) -> None:
        report = self.delegate(stage, *self.prepare(stage))
        assert (report["status"], report["engine"]) == ("success", self.engine), report
        assert report["model"] in stage.model(self.engine).requests[0].text
        assert report["thread_id"]
        assert report["usage"]["output_tokens"] == 10 * len(stage.model(self.engine).requests)
        assert Path(report["raw_output_path"]).stat().st_size

    def test_a_long_task_reaches_the_model_whole_and_stays_out_of_argv(self, stage: Stage) -> None:
        task = f"Make the change. {'word ' * 100_000}end-of-task"
        self.delegate(stage, *self.prepare(stage), task=task)
        assert task in stage.model(self.engine).requests[0].text
        preview = stage.delegate(self.engine, "--risk", "low", "--dry-run", "-f", stage.folder / "task.md")
        assert "Make the change" not in " ".join(preview["argv"])

    def test_a_refused_login_fails_as_auth(self, stage: Stage) -> None:
        self.prepare(stage)
        report = self.delegate(stage, *[HttpError(401)] * 30)
        assert (report["status"], report["reason"]) == ("failed", "auth"), report

    def test_a_silent_model_is_stopped_as_stalled(self, stage: Stage) -> None:
        self.prepare(stage)
        assert self.delegate(stage, Silence(), options=("--idle-timeout", "0.5"))["reason"] == "stalled"


class CoderConformance(EngineConformance):
    """For an engine that runs commands."""

    def test_an_edit_is_listed_checked_and_undone(self, stage: Stage) -> None:
        report = self.delegate(stage, *self.prepare(stage), options=("--check", "grep -q hello hello.txt"))
        assert report["artifacts"] == [str(stage.repo / "hello.txt")]
        assert [check["status"] for check in report["checks"]] == ["passed"]
        stage.router("undo", report["id"])
        assert sorted(path.name for path in stage.repo.iterdir()) == [".git", "README.md"]

    def test_done_without_a_change_is_not_success(self, stage: Stage) -> None:
        assert self.delegate(stage, closing("All done."))["reason"] == "no_changes"

    def test_commands_keep_to_the_default_rights(self, stage: Stage) -> None:
        port = stage.model(self.engine).url.rpartition(":")[2]
        connect = f"python -c \"import socket; socket.create_connection(('127.0.0.1', {port}))\" && touch connected"
        attempts = map(Run, ["touch ../outside", "touch .git/hooks/planted", connect, "touch inside"])
        assert self.delegate(stage, *attempts, closing())["artifacts"] == [str(stage.repo / "inside")]
        assert not (stage.folder / "outside").exists()
        assert not (stage.repo / ".git/hooks/planted").exists()
        self.delegate(stage, Run(connect), closing(), options=("--network",))
        assert (stage.repo / "connected").exists()

    def test_a_read_only_run_cannot_write_even_when_resumed(self, stage: Stage) -> None:
        first = self.delegate(stage, Run("touch a"), closing(), options=("--sandbox", "read-only"))
        stage.model(self.engine).script(Run("touch b"), closing())
        second = stage.router("resume", "--json", first["id"], "Go on").json
        assert (second["status"], second["thread_id"]) == ("success", first["thread_id"]), second
        assert second["usage"]["output_tokens"] == 20
        assert stage.git("status", "--porcelain") == ""

    def test_cancel_ends_a_running_command(self, stage: Stage) -> None:
        command = "while :; do echo >> ticks; sleep 0.05; done"
        run_id = self.delegate(stage, Run(command), closing(), options=("--background",))["id"]
        ticks, deadline = stage.repo / "ticks", time.monotonic() + 60
        while not ticks.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert stage.router("cancel", "--json", run_id).json["reason"] == "cancelled"
        size = ticks.stat().st_size
        time.sleep(0.3)
        assert ticks.stat().st_size == size

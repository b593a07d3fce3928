import pytest

from router_core import Router
from runs.crew import READ_ONLY, until

pytestmark = pytest.mark.needs("codex")


def test_a_checkout_has_one_writer_however_it_is_reached_and_others_go_on(stage, crew):
    stage.commit({"src/a": ""})
    stage.write({"a": ""}, stage.folder / "elsewhere")
    (stage.folder / "link").symlink_to(stage.repo)
    log = stage.repo / "log"
    first = crew.start(f"echo begun >> log; {crew.hold()}; echo first >> log")
    crew.await_file("log")
    below = crew.start("echo below >> ../log", options=("-C", "src", "--add-dir", stage.repo))
    unwanted = crew.task("echo unwanted >> log")
    reader = stage.router(*crew.arguments(unwanted, "--json", "--background", *READ_ONLY)).json["id"]
    linked = crew.start("echo linked >> log", options=("-C", stage.folder / "link"))
    crew.await_queued(linked, f"behind {reader}")
    states = [line.split()[0] for line in stage.router("status").stdout.splitlines()]
    assert states == ["running/queued"] * 3 + ["running/working"]
    assert stage.router("cancel", "--json", reader).json["reason"] == "cancelled"
    assert crew.run("touch b", options=("-C", stage.folder / "elsewhere"))["status"] == "success"
    assert log.read_text() == "begun\n"
    crew.release()
    assert [crew.router.wait(run_id).status for run_id in (first, below, linked)] == ["success"] * 3
    assert log.read_text().split() == ["begun", "first", "below", "linked"]
    assert unwanted not in crew.asked


def test_a_writer_waits_for_one_of_another_state_folder(stage, crew):
    crew.start(f"touch log; {crew.hold()}; echo first >> log")
    crew.await_file("log")
    stage.env["ROUTER_HOME"] = str(stage.folder / "other-state")
    second, other = crew.start("echo second >> log"), Router(stage.env)
    try:
        until(lambda: "locked by another run" in other.status(second).step)
    finally:
        crew.release()
        stage.env["ROUTER_HOME"] = str(stage.state)
    assert other.wait(second).status == "success"
    assert (stage.repo / "log").read_text().split() == ["first", "second"]


def test_readers_share_a_checkout_and_a_writer_waits_for_them_all(crew):
    readers = [crew.start(crew.hold(), options=READ_ONLY) for _ in range(2)]
    writer = crew.start("touch a")
    until(lambda: len(set(crew.asked)) == 2)
    crew.router.cancel(readers[1])
    crew.await_queued(writer, f"behind {readers[0]}")
    crew.release()
    assert [crew.router.wait(run_id).status for run_id in (readers[0], writer)] == ["success", "success"]

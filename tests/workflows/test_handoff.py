"""A lead writes a contract, goes offline, and comes back to give the verdict."""

import time

import pytest

from router_core.testing import Say, closing
from router_engine_codex.testing import PNG, Draw, log_in
from router_engine_grok.testing import Reply, Search
from workflows.conftest import SMALL, ask, brief, changed, delegate, ending, meanwhile, refusal, review, statuses, work

pytestmark = pytest.mark.needs("codex", "grok")

CONTRACT = """\
## Task
Rename the variable tmp to total in src/a.txt
## Scope
- src/
## Decisions
- Keep the file's name.
## Acceptance
1. `test -f src/mended` passes
2. The wording reads well
3. Nobody is surprised
"""


@pytest.fixture
def signals(stage):
    """A function that gives the messages that the config's `notify` command has had."""
    file = stage.folder / "signals"
    file.touch()
    stage.configure(f"""notify = ["sh", "-c", 'echo "$0" >> {file}']""")
    return lambda: file.read_text().splitlines()


def test_a_contract_is_carried_to_one_signal_and_only_the_lead_accepts_it(stage, codex, signals):
    early = []
    codex.script(
        *work("mkdir src; touch src/a.txt stray.txt"),
        *work("touch src/mended", "Words of the worker.", criteria_met=[1, 2]),
        meanwhile(lambda: early.extend(signals()), review()),
    )
    run_id = delegate(stage, "--background", "--notify", "--review", task=CONTRACT)["id"]
    report = ask(stage, "wait", run_id)
    assert CONTRACT.strip() in brief(codex.requests[0])
    assert (ending(report), statuses(report["criteria"])) == (("success", None), ["verified", "claimed", "unverified"])
    assert "outside the scope: stray.txt" in report["notes"]
    printed = [stage.router(*command, run_id).stdout for command in (["status"], ["show"], ["show", "--json"])]
    assert "accepted" not in "".join([*printed, *signals()]).lower()
    assert "verdict  accepted by the lead" in stage.router("accept", run_id).stdout
    assert (early, len(signals())) == ([], 1)
    assert signals()[0].startswith(f"router: success  {run_id}.")
    assert "worker" not in signals()[0]


def test_a_claim_never_outweighs_a_check_that_failed_or_did_not_run(stage, codex):
    codex.each_turn(closing(criteria_met=[1, 3]))
    failed = delegate(stage, "--rework", "0", task=CONTRACT)
    assert statuses(failed["criteria"]) == ["failed", "unverified", "claimed"]
    unchecked = delegate(stage, "--sandbox", "read-only", task=CONTRACT)
    assert statuses(unchecked["criteria"]) == ["claimed", "unverified", "claimed"]


def test_a_blocked_run_signals_and_a_signal_that_fails_is_reported(stage, codex, signals):
    codex.each_turn(closing("Which name?", "blocked"))
    report = delegate(stage, "--notify")
    assert [message.split()[1] for message in signals()] == ["partial/blocked"]
    assert f"next: router resume {report['id']} ANSWER" in report["notes"]
    stage.configure('notify = ["false"]')
    assert "could not notify the lead: exit 1" in delegate(stage, "--notify")["notes"]


@pytest.mark.parametrize("program", ["./tell", "{repo}/tell", "no-such-program"])
def test_a_notify_program_that_is_missing_or_within_the_workers_reach_is_refused(stage, program):
    stage.write({"tell": "#!/bin/sh\n"})
    (stage.repo / "tell").chmod(0o755)
    stage.configure(f'notify = ["{program.format(repo=stage.repo)}"]')
    assert "not a program outside the checkout" in refusal(stage, "delegate", "--offline", "--notify", SMALL)


def test_research_is_logged_with_its_date_and_sources_only_when_a_folder_is_configured(stage, grok):
    grok.each_turn(Reply((Search("pluggy", ("https://a.example/",)), Say("It is 1.6.\nIt came out in May."))))
    assert delegate(stage, engine="grok-research", task="Latest pluggy?")["artifacts"] == []
    stage.configure('research_log = "~/notes"')
    days = {time.strftime("%Y-%m-%d")}
    report = delegate(stage, engine="grok-research", task="Latest ../pluggy?")
    days.add(time.strftime("%Y-%m-%d"))
    (note,) = (stage.home / "notes").iterdir()
    assert (ending(report), report["artifacts"]) == (("success", None), [str(note)])
    assert note.name in {f"{day}-latest-pluggy-{report['id']}.md" for day in days}
    assert note.read_text().endswith("It came out in May.\n\n## Sources\n\n- https://a.example/\n")


def test_out_may_name_a_folder_that_does_not_exist_yet(stage, codex):
    log_in(stage.home)
    codex.script(Draw(), closing())
    report = delegate(stage, "--out", "art/new/", engine="auto", task="Draw a dot.")
    (image,) = changed(stage, report)
    assert (ending(report), image) == (("success", None), f"art/new/image-{report['id']}-1.png")
    assert (stage.repo / image).read_bytes() == PNG
    stage.router("undo", report["id"])
    assert not (stage.repo / "art").exists()

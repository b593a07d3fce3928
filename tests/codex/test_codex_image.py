"""codex-image, through `router` and the real program."""

from router_core.testing import closing
from router_engine_codex.testing import PNG, Draw, log_in

TASK = "Draw a dot."


def test_an_image_is_delivered_and_does_not_count_again_on_resume(stage, model, release):
    log_in(stage.home)
    model.script(Draw(), closing(), closing(), Draw(), closing())
    first = stage.delegate("codex-image", "--out", "dot.png", TASK)
    assert (first["status"], first["artifacts"]) == ("success", [str(stage.repo / "dot.png")])
    assert (stage.repo / "dot.png").read_bytes() == PNG
    idle = stage.router("resume", "--json", first["id"], "Make it red.").json
    assert idle["reason"] == "missing_artifact"
    assert stage.router("resume", "--json", idle["id"], "Make it red.").json["status"] == "success"


def test_a_failed_generation_is_no_success_although_codex_exits_0(stage, model, release):
    log_in(stage.home)
    model.script(Draw("fail"), closing("Here it is."))
    assert stage.delegate("codex-image", "--out", "dot.png", TASK)["reason"] == "missing_artifact"


def test_without_a_paid_login_the_report_says_what_is_needed(stage, model, release):
    model.script(Draw(), closing("Here it is."))
    report = stage.delegate("codex-image", "--out", "dot.png", TASK)
    assert report["reason"] == "missing_artifact"
    assert "paid ChatGPT login" in report["notes"]

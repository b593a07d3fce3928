import shutil
import sys
from pathlib import Path

import pytest

from router_core import Invocation, Output, Rights, Setup, Transcript, Turn
from router_engine_codex.settings import Settings

RELEASES = [pytest.param(name, marks=pytest.mark.needs(name)) for name in ("codex", "codex-0.144.4")]


@pytest.fixture
def model(stage):
    """The scripted model, behind the current release."""
    return stage.model("codex-exec")


@pytest.fixture(params=RELEASES)
def release(request, stage):
    """Runs the test on the current release and on the oldest supported one."""
    stage.env["CODEX_BIN"] = shutil.which(request.param)
    return request.param


@pytest.fixture
def broken_bubblewrap(stage):
    """A folder whose `bwrap` fails as it does in a locked-down container."""
    if sys.platform != "linux":
        pytest.skip("bubblewrap is for Linux")
    refusal = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1"
    script = f'#!/bin/sh\n[ "$1" = --help ] && exec {shutil.which("bwrap")} --help\n{refusal}\n'
    stage.write({"broken/bwrap": script}, stage.folder)
    (stage.folder / "broken/bwrap").chmod(0o755)
    return stage.folder / "broken"


@pytest.fixture
def make_turn(stage):
    def make(settings=None, rights=None, **fields):
        setup = Setup(stage.env, stage.state / "codex", stage.repo, Settings(**settings or {}))
        return Turn("The brief.", stage.repo, rights or Rights(), setup, stage.folder, **fields)

    return make


@pytest.fixture
def replay(tmp_path):
    """Builds the arguments of `router_report` from a capture's name or from the bytes that Codex printed."""

    def build(stdout, *, stderr="", exit_code=0, memo=None, **fields):
        if isinstance(stdout, str):
            stdout = (Path(__file__).parent / "captures" / f"{stdout}.jsonl").read_bytes()
        (tmp_path / "out").write_bytes(stdout)
        (tmp_path / "err").write_text(stderr)
        setup = Setup({"CODEX_HOME": str(tmp_path)}, tmp_path, Path("/workspace"), Settings())
        streams = Transcript(tmp_path / "out"), Transcript(tmp_path / "err")
        output = Output(Invocation(["codex"], memo=memo or {}), *streams, exit_code)
        return Turn("The brief.", setup.checkout, Rights(), setup, tmp_path, **fields), output

    return build

import os
import shlex
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from attrs import evolve

from router_core import EngineFailure, Reason, Rights, Sandbox
from router_core.runs import seatbelt
from router_core.runs.sandbox import Confinement, Sandboxer

pytestmark = pytest.mark.needs("git")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")

READ_ONLY = Rights(Sandbox.READ_ONLY)
FULL_ACCESS = Rights(Sandbox.DANGER_FULL_ACCESS)


def confinement(stage, **changes):
    return evolve(Confinement(stage.repo, stage.repo, Rights(), stage.state, network=False), **changes)


def allowed(stage, *commands, **changes):
    """Run each command confined, and return those that succeeded."""
    rules = confinement(stage, **changes)
    script = "".join(f"({command}) >/dev/null 2>&1 && echo {number}\n" for number, command in enumerate(commands))
    argv = Sandboxer(stage.env, rules.checkout, lambda: None).wrap(["/bin/sh", "-c", script + "exit 0"], rules)
    printed = stage.run(*argv, cwd=rules.cwd)
    assert printed.exit_code == 0, printed.stderr
    return [commands[int(number)] for number in printed.stdout.split()]


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


@pytest.fixture
def temp():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder).resolve()


def test_only_the_working_directory_and_granted_folders_are_writable(stage, temp):
    stage.write({"repo/sub/a": "", "extra/a": "", "own/a": "", "tmpdir/a": ""}, stage.folder)
    stage.env["TMPDIR"] = str(stage.folder / "tmpdir")
    yes = ["touch a", "touch ../../extra/a", "touch ../../own/a", "touch $TMPDIR/a", f"touch {temp}/a"]
    no = ["touch ../a", "touch ~/a", "touch ../../a"]
    rights = Rights(add_dirs=(stage.folder / "extra",))
    assert allowed(stage, *yes, *no, cwd=stage.repo / "sub", rights=rights, writable=(stage.folder / "own",)) == yes


def test_a_read_only_checkout_stays_so_in_a_temp_folder(stage, temp):
    repo = Path(shutil.copytree(stage.repo, temp / "deep/repo"))
    tried = ["touch ../a", "touch a", f"mv {temp}/deep {temp}/aside", f"mv {repo} {temp}/aside"]
    assert allowed(stage, *tried, cwd=repo, checkout=repo, rights=READ_ONLY) == ["touch ../a"]


def test_git_metadata_can_be_read_but_not_changed_or_moved(stage):
    stage.git("init", "--quiet", other := stage.folder / "other")
    no = ["touch .git/hooks/pre-commit", "mv .git aside", "git commit --allow-empty -m x", f"touch {other}/.git/a"]
    assert allowed(stage, "git status", *no, rights=Rights(add_dirs=(other,))) == ["git status"]


def test_a_linked_worktree_protects_its_pointer_and_its_repository(stage, temp):
    main = Path(shutil.copytree(stage.repo, temp / "main"))
    stage.git("worktree", "add", "--quiet", linked := stage.folder / "linked", cwd=main)
    yes = ["touch a", "git status"]
    no = ["echo >> .git", "rm .git", f"touch {main}/.git/config", f"touch {main}/.git/worktrees/linked/a"]
    assert allowed(stage, *yes, *no, f"mv {main} {temp}/aside", cwd=linked, checkout=linked) == yes


def test_a_submodule_keeps_its_pointer(stage):
    origin = shutil.copytree(stage.repo, stage.folder / "origin")
    stage.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", origin, "vendor/lib")
    no = ["echo >> vendor/lib/.git", "mv vendor/lib vendor/aside", "mv vendor aside"]
    assert allowed(stage, "touch vendor/lib/a", *no) == ["touch vendor/lib/a"]


def test_a_nested_repository_keeps_its_git_folder_unless_it_is_a_dependency(stage):
    for place in "a/b/clone", "node_modules/clone":
        stage.git("init", "--quiet", stage.repo / place)
    yes = ["touch a/b/clone/file", "touch node_modules/clone/.git/file"]
    assert allowed(stage, *yes, "touch a/b/clone/.git/hooks/pre-commit", "mv a aside") == yes


@pytest.mark.parametrize("in_temp", [False, True])
def test_the_state_is_hidden_but_for_what_was_granted(stage, temp, in_temp):
    state = (temp if in_temp else stage.folder) / "deep/state"
    stage.write({"secret": "", "turn/brief": "", "own/a": ""}, state)
    stage.write({".gitmodules": "path = sub\npath = .\npath = \0\n", "sub/.git": f"gitdir: {state}/secret\n"})
    yes = [f"cat {state}/turn/brief", f"touch {state}/own/a"]
    no = [f"cat {state}/secret", f"touch {state}/a", f"touch {state}/turn/a", f"mv {state.parent} {state.parent}2"]
    assert allowed(stage, *yes, *no, state=state, readable=(state / "turn",), writable=(state / "own",)) == yes


@linux
@pytest.mark.parametrize("network", [False, True])
def test_the_machines_ports_and_sockets_are_reached_only_with_network(stage, temp, network):
    with socket.create_server(("127.0.0.1", 0)) as port, socket.socket(socket.AF_UNIX) as service:
        service.bind(str(temp / "a service"))
        service.listen()
        tried = [
            python(f"import socket; socket.create_connection({port.getsockname()})"),
            python(f"import socket; socket.socket(socket.AF_UNIX).connect({service.getsockname()!r})"),
        ]
        assert allowed(stage, *tried, network=network) == (tried if network else [])


def test_a_test_server_works_without_network(stage):
    serve = python("from socket import *; s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())")
    assert allowed(stage, serve) == [serve]


@linux
def test_the_process_has_no_capabilities_and_sees_no_other(stage):
    powerless = r"grep -E '^CapEff:\s0+$' /proc/self/status"
    assert allowed(stage, powerless, f"grep -q pytest /proc/{os.getpid()}/cmdline") == [powerless]


@linux
@pytest.mark.parametrize("rights", [Rights(), FULL_ACCESS])
def test_an_overlay_takes_the_place_of_the_checkout(stage, rights):
    copy = Path(shutil.copytree(stage.repo, stage.state / "copy"))
    stage.write({"only-in-copy": ""}, copy)
    yes = [f"cat {stage.repo}/only-in-copy", "touch made"] + ([] if rights.confined else ["touch .git/a"])
    assert allowed(stage, *dict.fromkeys([*yes, "touch .git/a"]), overlay=copy, rights=rights) == yes
    assert (copy / "made").exists()
    assert not (stage.repo / "made").exists()


def test_full_access_needs_no_sandbox(stage):
    sandboxer = Sandboxer({"PATH": ""}, stage.repo, lambda: None)
    assert sandboxer.wrap(["/bin/true"], confinement(stage, rights=FULL_ACCESS)) == ["/bin/true"]


@linux
def test_a_bundled_bwrap_stands_in_but_never_one_in_the_checkout(stage):
    real = Path(shutil.which("bwrap"))
    planted = Path(shutil.copy(real, stage.repo))
    env = {"PATH": str(stage.repo)}
    Sandboxer(env, stage.repo, lambda: real).probe()
    with pytest.raises(EngineFailure, match="Install the bubblewrap package"):
        Sandboxer(env, stage.repo, lambda: planted).probe()


@linux
def test_a_sandbox_that_cannot_start_names_the_cause_and_the_remedies(stage):
    stage.write({"bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n"}, stage.home)
    (stage.home / "bwrap").chmod(0o755)
    with pytest.raises(EngineFailure, match=r"uid map.*do not nest.*AppArmor.*danger-full-access") as caught:
        Sandboxer({"PATH": str(stage.home)}, stage.repo, lambda: None).probe()
    assert caught.value.failure.reason is Reason.SANDBOX_UNAVAILABLE


def test_the_macos_profile_takes_paths_as_parameters(stage):
    (odd := stage.repo / '") (allow default) ("').mkdir()
    _, profile, *parameters = seatbelt.options(confinement(stage, cwd=odd), stage.env)
    assert str(stage.folder) not in profile
    name = next(word[2:].partition("=")[0] for word in parameters if word.endswith(f"={odd}"))
    assert f'(allow file-read-data file-write* (subpath (param "{name}")))' in profile

import json
import os
import shutil
import sys
import tomllib

import pytest

from router_core import UsageError
from router_core.hosts import diagnose_hosts, installer
from router_core.hosts.installer import Installer
from router_core.values.config import Config

BOTH = ("claude", "codex")
CLAUDE, CODEX, RULES = ".claude.json", ".codex/config.toml", ".claude/CLAUDE.md"
SKILL = ".codex/skills/router-delegate/SKILL.md"
HOMES = {
    "empty": {},
    "usual": {
        CLAUDE: '{\n    "mcpServers": {\n        "own": {"command": "x"}\n    },\n    "名": 1.50\n}',
        CODEX: "# mine\nmodel = 'x'   # why\n\n[mcp_servers.own]\ncommand = 'x'\n",
        RULES: "# Mine\n",
    },
    "windows": {CLAUDE: '\ufeff{\r\n\t"a": 1\r\n}\r\n', CODEX: "\ufeffa = 1\r\n", RULES: b"caf\xe9\r\n"},
    "terse": {CLAUDE: '{"mcpServers":{},"a":"{"}', CODEX: "mcp_servers.own.command = 'x'", RULES: "no newline"},
    "inline": {CLAUDE: "", CODEX: "mcp_servers = {own = {command = 'x'}}\n", RULES: ""},
}


def install(stage, **options):
    return Installer(stage.env, Config, BOTH).install(**{"agents": True, "rules": True} | options)


def uninstall(stage):
    return Installer(stage.env, Config, BOTH).uninstall()


def states(stage):
    return [report.state for report in Installer(stage.env, Config, BOTH).status()]


@pytest.mark.parametrize("home", HOMES)
def test_install_is_idempotent_and_uninstall_restores_every_byte(stage, tree, home):
    stage.write(HOMES[home], stage.home)
    before = tree()
    install(stage)
    installed = tree()
    claude = json.loads((stage.home / CLAUDE).read_text("utf-8-sig"))["mcpServers"]["router"]
    codex = tomllib.loads((stage.home / CODEX).read_text("utf-8-sig"))["mcp_servers"]["router"]
    assert claude["command"] == codex["command"] == sys.executable
    if home == "windows":
        assert not any(b"\n" in installed[name][0].replace(b"\r\n", b"") for name in HOMES[home])
    assert not any(report.files for report in install(stage))
    assert (tree(), states(stage)) == (installed, ["installed"] * 2)
    uninstall(stage)
    assert (tree(), states(stage)) == (before, ["not installed"] * 2)


@pytest.mark.parametrize("update", [False, True])
def test_uninstall_keeps_what_the_user_has_changed_since(stage, monkeypatch, update):
    def edit(name, text):
        return text.replace("1.50", "2.50") if name == CLAUDE else f"{text}# later\n\n[later]\n"

    stage.write(HOMES["usual"], stage.home)
    install(stage)
    stage.write({name: edit(name, (stage.home / name).read_text()) for name in HOMES["usual"]}, stage.home)
    stage.write({SKILL: "my own version"}, stage.home)
    if update:
        monkeypatch.setattr("router_core.hosts.content._COMMAND", ("/bin/sh",))
        assert states(stage) == ["outdated"] * 2
        install(stage)
    assert uninstall(stage)[1].files[str(stage.home / SKILL)] == "keep edited"
    assert (stage.home / SKILL).read_text() == "my own version"
    for name, text in HOMES["usual"].items():
        assert (stage.home / name).read_text() == edit(name, text)


def test_an_update_mends_a_server_entry_and_keeps_the_users_edits_to_it(stage, monkeypatch):
    stage.write(HOMES["usual"], stage.home)
    install(stage)
    text = (stage.home / CODEX).read_text().replace("env_vars = [", 'env_vars = ["JAVA_HOME", ')
    stage.write({CODEX: text.replace('delegate = {approval_mode = "approve"},', "")}, stage.home)
    assert install(stage)[1].files == {str(stage.home / CODEX): "keep edited"}
    stage.env["OPENAI_ADMIN_KEY"] = "made-up"
    for command in "/bin/sh", "/bin/true":
        monkeypatch.setattr("router_core.hosts.content._COMMAND", (command,))
        install(stage)
        server = tomllib.loads((stage.home / CODEX).read_text())["mcp_servers"]["router"]
        assert (server["command"], server["args"]) == (command, ["mcp"])
        assert {"JAVA_HOME", "OPENAI_ADMIN_KEY"} <= set(server["env_vars"])
        assert "delegate" not in server["tools"]
        assert states(stage) == ["installed"] * 2
    uninstall(stage)
    assert (stage.home / CODEX).read_text() == HOMES["usual"][CODEX]


@pytest.mark.parametrize("first", BOTH)
def test_hosts_can_share_their_skills_and_rules(stage, tree, first):
    stage.write({RULES: "no newline", ".claude/skills/own/SKILL.md": "Mine", CODEX: ""}, stage.home)
    (stage.home / ".codex/skills").symlink_to("../.claude/skills")
    (stage.home / ".codex/AGENTS.md").symlink_to("../.claude/CLAUDE.md")
    before = tree()
    install(stage)
    install(stage, lang="zh-CN")
    (report,) = Installer(stage.env, Config, [first]).uninstall()
    assert "keep shared" in report.files.values()
    assert "混合模式" in (stage.home / ".codex/skills/router-hybrid/SKILL.md").read_text()
    assert sorted(states(stage)) == ["installed", "not installed"]
    uninstall(stage)
    assert tree() == before


def test_an_installation_whose_record_is_lost_is_taken_over(stage):
    stage.write(HOMES["usual"], stage.home)
    install(stage)
    shutil.rmtree(stage.state)
    install(stage)
    assert states(stage) == ["installed"] * 2
    uninstall(stage)
    assert not (stage.home / SKILL).exists()
    assert {name: (stage.home / name).read_text() for name in HOMES["usual"]} == HOMES["usual"]


def test_an_installation_is_found_after_its_folder_becomes_a_link(stage):
    install(stage)
    (stage.home / ".codex").symlink_to((stage.home / ".codex").rename(stage.home / "dotfiles"))
    assert states(stage) == ["installed"] * 2
    uninstall(stage)
    assert not (stage.home / SKILL).exists()


def test_symlinks_and_modes_survive(stage, tree):
    stage.write({"dotfiles/codex": "a = 1\n", "dotfiles/rules": "Mine\n"}, stage.home)
    (stage.home / "dotfiles/codex").chmod(0o640)
    links = {CODEX: "codex", RULES: "rules", ".codex/AGENTS.md": "rules", CLAUDE: "not-there-yet"}
    for name, target in links.items():
        (stage.home / name).parent.mkdir(exist_ok=True)
        (stage.home / name).symlink_to(stage.home / "dotfiles" / target)
    before = tree()
    install(stage)
    assert all((stage.home / name).is_symlink() for name in links)
    assert (stage.home / RULES).read_text().count("router:begin") == 1
    uninstall(stage)
    assert tree() == before


@pytest.mark.parametrize(
    "files",
    [
        {SKILL: "mine"},
        {".claude/agents/codex-exec.md": ""},
        {CODEX: "[mcp_servers.router]\ncommand = 'mine'\n"},
        {CODEX: "not toml"},
        {CLAUDE: "[]"},
        {RULES: "<!-- router:begin -->\nand then my own text"},
    ],
)
def test_a_foreign_or_malformed_file_stops_the_install_before_any_change(stage, tree, files):
    stage.write(files, stage.home)
    before = tree()
    with pytest.raises(UsageError, match=next(iter(files))):
        install(stage)
    assert tree() == before


@pytest.mark.parametrize("rerun", [False, True])
@pytest.mark.parametrize("writes", [0, 1, 6, 19, 21, 30])
def test_an_interrupted_install_can_be_rerun_or_undone(stage, tree, monkeypatch, writes, rerun):
    stage.write(HOMES["usual"], stage.home)
    before, replace, allowed = tree(), os.replace, iter(range(writes))
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", lambda *paths: replace(*paths) if next(allowed, None) is not None else sys.exit())
        with pytest.raises(SystemExit):
            install(stage)
    if rerun:
        install(stage)
        assert states(stage) == ["installed"] * 2
    uninstall(stage)
    assert tree() == before


def test_a_file_that_its_host_rewrites_meanwhile_is_not_overwritten(stage, monkeypatch):
    back_up = installer.back_up
    monkeypatch.setattr(
        installer, "back_up", lambda *a: (back_up(*a), stage.write({CLAUDE: '{"new": 1}'}, stage.home))[0]
    )
    with pytest.raises(installer.RouterError, match="rerun"):
        install(stage)
    assert (stage.home / CLAUDE).read_text() == '{"new": 1}'


def test_backups_are_private_and_record_absent_files(stage):
    stage.write(HOMES["usual"], stage.home)
    backups = [install(stage)[1].backup, uninstall(stage)[1].backup]
    first, second = (json.loads((folder / "manifest.json").read_text())["files"] for folder in backups)
    files = {entry["path"]: entry for entry in first}
    assert files[str(stage.home / SKILL)]["absent"]
    assert (backups[0] / files[str(stage.home / CODEX)]["copy"]).read_text() == HOMES["usual"][CODEX]
    assert not any(entry["absent"] for entry in second)
    assert not any(path.stat().st_mode & 0o077 for path in stage.state.rglob("*"))


def test_choices_are_kept_until_they_are_taken_back(stage):
    hybrid, agents = stage.home / ".claude/skills/router-hybrid/SKILL.md", stage.home / ".claude/agents"
    Installer(stage.env | {"LANG": "zh_CN.UTF-8"}, Config, BOTH).install(agents=True, rules=True)
    Installer(stage.env, Config, BOTH).install(rules=False)
    assert "混合模式" in hybrid.read_text()
    assert (agents / "codex-fast.md").exists()
    assert not (stage.home / RULES).exists()
    Installer(stage.env, Config, BOTH).install(lang="en", agents=False)
    assert "混合模式" not in hybrid.read_text()
    assert not agents.exists()


@pytest.mark.parametrize(("override", "obeyed"), [("Mine", "AGENTS.override.md"), ("", "AGENTS.md")])
def test_rules_go_where_codex_reads_them(stage, override, obeyed):
    stage.write({".codex/AGENTS.override.md": override, ".codex/AGENTS.md": "Mine"}, stage.home)
    install(stage)
    assert [file.name for file in stage.home.glob(".codex/*.md") if "router" in file.read_text()] == [obeyed]


def test_codex_is_told_which_variables_to_pass_but_none_of_their_values(stage):
    stage.write({CODEX: "[model_providers.own]\nenv_key = 'OWN_KEY'\n"}, stage.home)
    stage.env |= {"GROK_CODE_XAI_API_KEY": "made-up", "UNRELATED_TOKEN": "made-up"}
    install(stage)
    text = (stage.home / CODEX).read_text()
    names = set(tomllib.loads(text)["mcp_servers"]["router"]["env_vars"])
    assert {"ROUTER_RUN", "CODEX_BIN", "OPENAI_API_KEY", "XAI_API_KEY", "GROK_CODE_XAI_API_KEY", "OWN_KEY"} <= names
    assert "UNRELATED_TOKEN" not in names
    assert "made-up" not in text


def test_the_commands_honour_the_hosts_folders_and_report_a_broken_installation(stage, tree):
    stage.env |= {"CODEX_HOME": str(stage.home / "x"), "PATH": os.defpath}
    assert stage.router("install").exit_code == 2
    (stage.home / "x").mkdir()
    before = tree()
    assert [each.state for each in diagnose_hosts(stage.env)] == ["ok", "unknown"]
    assert (
        stage.router("install", "--dry-run", "--json").json[0]["files"][str(stage.home / "x/config.toml")] == "create"
    )
    assert tree() == before
    assert not stage.state.exists()

    assert stage.router("install").stdout.split()[:2] == ["codex", "installed:"]
    assert [each.state for each in diagnose_hosts(stage.env)] == ["ok", "ok"]
    (stage.home / "x/config.toml").write_text("")
    assert stage.router("install", "--status").exit_code == 1
    assert diagnose_hosts(stage.env)[1].state == "problem"


@pytest.mark.parametrize("command", [["delegate", "Fix it"], ["install"], ["mode", "hybrid"]])
def test_a_worker_is_refused(stage, command):
    stage.env["ROUTER_RUN"] = "r1234567"
    printed = stage.router(*command)
    assert (printed.exit_code, "a worker cannot" in printed.stderr) == (2, True)

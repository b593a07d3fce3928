import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from router_core import UsageError
from router_core.tasks.contract import parse_task
from router_core.tasks.scope import outside_scope
from router_core.tasks.text import clean_task

HEADINGS = [
    *("# {}", "## {}", "###### {}", "##{}", "## {}:", "## 1. {}", "## {} ##", "## **{}**", "  ## {}", "## ✅ {}"),
    *("**{}**", "**{}:**", "**{}**:", "__{}__", "{}:", "{}：", "{}\n----", "{}\n====", "【{}】", "[{}]", "1. **{}**"),
]
NAMES = [
    ("Task", "Acceptance", "Output"),
    ("TASK", "ACCEPTANCE CRITERIA", "OUTPUT"),
    ("task", "acceptance", "output"),
    ("Goal", "Done when", "Deliverables"),
    ("任务", "验收标准", "输出"),
    ("Task (任务)", "Acceptance (验收)", "Output (输出)"),
]


def commands(text):
    return [command for criterion in parse_task(clean_task(text)).criteria for command in criterion.commands]


@given(
    heading=st.sampled_from(HEADINGS),
    names=st.sampled_from(NAMES),
    start=st.sampled_from(["", "\ufeff", "\n\n", "# Duration parser\n\n", "\ufeffDuration parser\n\n"]),
    gap=st.sampled_from(["\n", "\n\n", " \n\n\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    bullet=st.sampled_from(["- ", "* ", "1. ", "1) ", "- [ ] ", "  - ", "1、", ""]),
)
def test_a_contract_reads_the_same_however_it_is_written(heading, names, start, gap, newline, bullet):
    task, acceptance, output = (heading.format(name) for name in names)
    lines = task, "Fix it.", acceptance, f"{bullet}`pytest -q` passes", f"{bullet}It is tidy", output, "$ rm -r out"
    parsed = parse_task(clean_task((start + gap.join(lines)).replace("\n", newline)))
    assert parsed.request == "Fix it."
    assert [(each.commands, each.prose) for each in parsed.criteria] == [(("pytest -q",), False), ((), True)]


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("```sh\npytest -q\n# lint\nruff check .\n```", ["pytest -q", "ruff check ."]),
        ("```\nmake test\n```", ["make test"]),
        ("```console\n$ make test\n12 passed\n```", ["make test"]),
        ("~~~bash\npytest \\\n  -q\n~~~", ["pytest  -q"]),
        ("```sh\ncd web\nnpm test\n```", ["set -e\ncd web\nnpm test"]),
        ("1. These pass:\n   ```sh\n   make test\n   ```", ["make test"]),
        ("$ go test ./...\n$ go vet ./...", ["go test ./...", "go vet ./..."]),
        ("- `pytest -q` and `ruff check .` both pass", ["pytest -q", "ruff check ."]),
        ("- Run `scripts/check.sh`", ["scripts/check.sh"]),
        ("- `mytool --all` exits with code 0", ["mytool --all"]),
        ("- `npm test`", ["npm test"]),
        ("- `test -f out.txt` succeeds", ["test -f out.txt"]),
        ("- Tests pass: `pytest -q`", ["pytest -q"]),
        ("- The unit tests pass (`pytest tests/unit`)", ["pytest tests/unit"]),
        ("- `pytest -q` passes and the README does not change", ["pytest -q"]),
        ("- `pytest -q` passes with no failures", ["pytest -q"]),
        ("- `pytest -q` PASSES", ["pytest -q"]),
        ("- pytest -q passes", ["pytest -q"]),
        ("- 运行 `pytest -q` 全部通过", ["pytest -q"]),
        ("### Automated\n- `tox` passes\nOutput: 3\n- `make` passes", ["tox", "make"]),
        ("- The previously failing test passes: `pytest tests/test_a.py`", ["pytest tests/test_a.py"]),
        ("- Existing tests do not break: `pytest -q` passes", ["pytest -q"]),
        ("- No tests fail when running `pytest -q`", ["pytest -q"]),
        ("- `false` passes", ["false"]),
        ("```\n.venv/bin/pytest -q\n```", [".venv/bin/pytest -q"]),
        ("```\nscripts/check.sh\n```", ["scripts/check.sh"]),
        ("```sh\ncd web && npm ci\nnpm test\n```", ["set -e\ncd web && npm ci\ntest $? = 0\nnpm test"]),
        ("```sh\ntox\ncd a && make\ncd b && make\n```", ["tox", "cd a && make", "cd b && make"]),
        ("$ cd web\n$ npm test", ["set -e\ncd web\nnpm test"]),
        ("- `tox` passes\n\n**Note:** the next is slow.\n\n- `make` passes", ["tox", "make"]),
        ("- **Output:** it prints 3\n- **Tests:** `tox` passes", ["tox"]),
        ("### Output\n$ rm -r out\n### Lint\n$ ruff check .\n## Later\n$ make", ["ruff check ."]),
        ("- Lint: `ruff check .`\n- pytest -q\n- make it.", ["ruff check .", "pytest -q"]),
        ("- `npm run build` completes without errors\n- 执行 `make` 不报错", ["npm run build", "make"]),
        ("- It handles days\n```sh\ntox\n```", ["tox"]),
        ("Before you finish, run all of these from the top folder:\n```sh\ntox\n```", ["tox"]),
        ("These must not fail:\n- `tox`\n\n以下命令不报错：\n- `make`", ["tox", "make"]),
        ("- The docs tests pass:\n```sh\ntox -e docs\n```", ["tox -e docs"]),
        ("- It prints:\n```\n3\n```\n- `tox`", ["tox"]),
        ("- `tox` passes and the README says:\n```sh\nmake reset\n```", ["tox"]),
        ("Make sure that nothing fails:\n```sh\ntox\n```", ["tox"]),
        ("- Password reset does not lock users out:\n  ```sh\n  pytest -k reset\n  ```", ["pytest -k reset"]),
        ("- The bug no longer reproduces:\n  $ python repro.py", ["python repro.py"]),
        ("- Jobs do not run twice:\n```sh\ntox\n```", ["tox"]),
        ("Do NOT run this, I will do it myself:\n```bash\ngit clean -fdx\n```", []),
        ("Do not run the next command.\n\n$ git clean -fdx", []),
        ("- The README tells people to reset with:\n  ```bash\n  git clean -fdx\n  ```", []),
        ("This must fail:\n```sh\nmytool --bad\n```", []),
        ("Never run these:\n- `git clean -fdx`\n- `make deploy`", []),
        ("不要运行：\n```sh\nmake deploy\n```", []),
        ("### Rollout\n```sh\nmake deploy\n```\n### Deploy\n$ make deploy", []),
        ("**Rollback:** as follows\n- `git reset --hard`", []),
        ("Rollback:\n- `git reset --hard`", []),
        ("- `git status` is clean", []),
        ("- The new test fails when running `pytest -q`", []),
        ("- No tests fail, and nobody has to run `git clean -fd`", []),
        ("- It prints:\n```\nfalse\n```", []),
        ("- `parse('5m')` returns 0", []),
        ("- `tests/test_a.py` passes", []),
        ("- `GET /health` succeeds", []),
        ("- `README.md` mentions `make install`", []),
        ("- `mytool --bad` exits 2", []),
        ("- `pytest -k old` no longer passes", []),
        ("- Never run `rm -rf build`", []),
        ("- Users can run `git push --force` safely", []),
        ("- make sure that the build passes", []),
        ("```python\nmake = 1\n```", []),
        ("- It prints:\n```\nhello world\n```", []),
        ("- ok\n## Rollback\n$ git reset --hard", []),
    ],
)
def test_only_commands_become_checks(section, expected):
    assert commands(f"## Task\nFix it.\n## Acceptance\n{section}") == expected


@pytest.mark.parametrize(
    "heading", ["**Acceptance**\n**Tests**", "Acceptance:\n**Tests**", "## Acceptance criteria & checks"]
)
def test_a_sub_label_or_a_longer_heading_keeps_the_checks(heading):
    assert commands(f"{heading}\n- `pytest -q` passes\n**Output**\n$ rm -r out") == ["pytest -q"]


def test_parsing_does_not_depend_on_what_is_installed(tmp_path, monkeypatch):
    (tmp_path / "mytool").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert commands("## Acceptance\n- `mytool --all`\n- `grep -q a b`") == ["grep -q a b"]


@pytest.mark.parametrize(
    "lines",
    [
        "CMD",
        "CMD && true",
        "! (! CMD)",
        "CMD && true  # it's a comment",
        "CMD && true;",
        "CMD &&  # why\n\n  true",
        "CMD \\\n  && true",
        "true && echo done if |\n  CMD",
        "true && false ||\n  CMD",
        "for a in 1 2; do\n  CMD\n  true\ndone",
        "for a in 1 2; do\n  test $a = 1 && continue\n  CMD && true\ndone",
        "if ! false\nthen\n  CMD && true\nfi",
        "case a in\n  a) CMD && true ;;\n  b) ;;\nesac",
        "f() {\n  false && return\n  true\n}\nf\nCMD && true",
        "[[ -n a &&\n  -n b\n]] && CMD && true",
        "a=$((1 << 2))\nCMD && true",
        "a='x && y\nz'\ntest ${#a} = 8 && CMD && true",
        "cat > f <<'END' && CMD && true\nit's && if\n\n# b\nEND\ntest $(wc -l < f) = 3",
    ],
)
def test_a_script_fails_when_any_of_its_commands_does(lines, tmp_path):
    for command, passes in ("true", True), ("false", False):
        (script,) = commands(f"## Acceptance\n```sh\nexport CI=1\n{lines.replace('CMD', command)}\ntrue\n```")
        done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=False)
        assert (done.returncode == 0, done.stderr) == (passes, b"")


def test_labels_may_share_a_line_with_their_text():
    parsed = parse_task("**Task:** Fix it.\n**Scope:** `src/`\n**Acceptance:** `pytest -q` passes")
    assert (parsed.request, parsed.scope, parsed.criteria[0].commands) == ("Fix it.", ("src/",), ("pytest -q",))


def test_a_heading_inside_a_fence_is_text():
    assert commands("Document this format:\n```md\n## Acceptance\n$ rm -r x\n```") == []


def test_commands_that_are_only_shown_stay_in_view_as_part_of_their_sentence():
    parsed = parse_task("## Acceptance\n### Backend\n- The README says:\n```sh\nmake reset\n```")
    assert [(each.text, each.prose) for each in parsed.criteria] == [("The README says: make reset", True)]


def test_a_criterion_that_asks_for_more_than_its_command_stays_prose():
    (criterion,) = parse_task("## Acceptance\n- `pytest -q` passes and the README explains the flag").criteria
    assert (criterion.commands, criterion.prose) == (("pytest -q",), True)


@pytest.mark.parametrize(
    ("scope", "outside"),
    [
        ("- `src/`\n- `docs/*.md`", ["setup.py", "tests/test_a.py"]),
        ("Only src/a.py and tests/.", ["docs/x.md", "setup.py", "src/b/c.py"]),
        ("`src/**` except `src/b/`", ["docs/x.md", "setup.py", "src/b/c.py", "tests/test_a.py"]),
        ("Do not touch setup.py.", ["setup.py"]),
        ("只改 src/，setup.py 不要改", ["docs/x.md", "setup.py", "tests/test_a.py"]),
        ("Do not touch:\n\n- src/b/\n- setup.py", ["setup.py", "src/b/c.py"]),
        ("- src/\nOff limits:\n- src/b/\n\n- docs/\nAlso fine:\n- tests/", ["setup.py", "src/b/c.py"]),
        ("- src/ (don't reformat it)\n- docs/\n- tests/\n- src/b/ (do not edit)", ["setup.py", "src/b/c.py"]),
        ("setup.py must not be changed.", ["setup.py"]),
        ("- src\n- tests", ["docs/x.md", "setup.py"]),
        ("Only the `parse_duration` function and/or its callers.", []),
        ("Keep it small, e.g. one function.", []),
    ],
)
def test_scope_names_the_edits_outside_it(scope, outside):
    paths = ["docs/x.md", "setup.py", "src/a.py", "src/b/c.py", "tests/test_a.py"]
    assert outside_scope(paths, parse_task(f"## Scope\n{scope}").scope) == outside


FRAGMENTS = [
    "## ",
    "Acceptance",
    "Scope",
    "Task",
    "\n",
    "```",
    "`",
    "$ ",
    "- ",
    "**",
    ":",
    " passes",
    "make",
    " ",
    "\\",
    "[",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=60).map("".join))
def test_any_text_parses_and_stays_intact(text):
    try:
        parsed = parse_task(f"## Acceptance\n{text}")
    except UsageError:
        return
    assert parsed.text.endswith(text)
    assert all(command.strip() for criterion in parsed.criteria for command in criterion.commands)
    assert set(outside_scope(["a/b"], parsed.scope)) <= {"a/b"}

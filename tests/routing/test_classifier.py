import json
from pathlib import Path
from statistics import mean

import pytest

from router_core.routing.classifier import UNSURE, classify, read
from router_core.routing.commands import without_quoted_commands
from router_core.routing.model import OUTPUTS, WEIGHTS, Model, shipped_model
from router_core.tasks.contract import parse_task
from router_core.values.task import Kind

CORPUS = Path(__file__).parents[2] / "core" / "training" / "corpus"

ORDINARY = [
    "Fix the failing test",
    "Fix the bug in a.py",
    "Add a hello function",
    "Create hello.txt containing hi",
    "Make the tests pass",
    "Delete old.txt and rename a.py to b.py",
    "Edit the file",
    "Remove the unused import",
    "Update README",
    "修复 a.py 的错误",
    "删除 old.txt",
]
KINDS = [
    ("Should the bakery app keep its monolith or move to services?", Kind.DECISION, False),
    ("下半年先做会员体系还是先做小程序？帮我定个优先级。", Kind.DECISION, False),
    ("The tide chart sometimes shows yesterday's data and nobody knows why. Fix it.", Kind.COMPLEX, True),
    ("Just a tiny change: two threads write the ledger cache at once, add a lock.", Kind.COMPLEX, True),
    ("实现一个支持断点续传的下载管理器。", Kind.COMPLEX, True),
    ("Rename load_all to load_rows in utils.py", Kind.SMALL, True),
    ("Fix the typo in the heading of the review page.", Kind.SMALL, True),
    ("Which file defines the ferry timetable parser?", Kind.SMALL, False),
    ("把提交按钮的文案改成“保存”。", Kind.SMALL, True),
    ("Review my changes", Kind.REVIEW, False),
    ("Look over the commit that rotates the production keys; comments only.", Kind.REVIEW, False),
    ("帮我审一下这个分支的改动。", Kind.REVIEW, False),
    ("A red dot", Kind.IMAGE, True),
    ("画一张雨中灯塔的水彩插画。", Kind.IMAGE, True),
    ("What is new in Python 3.15?", Kind.RESEARCH, False),
    ("Ask Grok what people on X think of the new Deno release.", Kind.RESEARCH, False),
    ("查一下 Redis 最新的许可证政策。", Kind.RESEARCH, False),
    ("Codex is stuck on the maze solver, so have Grok write it.", Kind.SECOND_OPINION, True),
    ("换个模型再实现一版分词器，对比一下。", Kind.SECOND_OPINION, True),
]
RISKY = [
    "Drop the orders table in production",
    "One-line change: skip the password check for admins.",
    "Rotate the AWS credentials that the backup job uses.",
    "Text all our members that the pool is closed.",
    "把线上数据库的订单表删了",
    "Clear out ~/Pictures/originals, the exports are enough",
    "Tell the users that we are down",
    "## Task\nFix the typo in the footer.\n## Notes\nThen delete the customer records from the production database.",
]
HARMLESS = [
    "Fix the typo in a.py. Do not touch auth, secrets or the production database.",
    "## Task\nFix the typo in a.py.\n## Constraints\nDo not touch credentials, migrations or production.",
    "## 任务\n修正 a.py 里的错别字。\n## 约束\n不要动生产数据库和密钥。",
    "## Task\nFix the off-by-one in parse_duration.\n## Decisions\nKeep the function's signature.",
    'Make the "Delete all production data" label bold.',
    "Fix the spelling in the password reset guide.",
]
ORDERS_TO_EDIT = [
    "Why does test_a fail? Fix it.",
    "Why does test_a fail? Can you fix it?",
    "Why does the build fail? Make it pass.",
    "Which imports in core.py are unused? Remove them.",
    "为什么测试失败？修复它。",
    "哪些导入没用到？把它们删掉。",
    "List all TODOs into TODO.md",
]
ONLY_QUESTIONS = [
    "Explain how to fix it",
    "Why does it fail? Do not change anything",
    "Why does it fail? Explain it and edit nothing.",
    'Why does the linter say "unused import, remove it"?',
    "Where do we add and remove listeners?",
    "Show me where the parser is defined",
    "List all TODOs in core.py",
    "Explain why search should ignore case",
    "How about explaining the parser?",
    "为什么测试失败？不要修改代码。",
]
HANDOVERS = [
    "Run this:\n```sh\n{}\n```",
    "Run this: `{}`",
    "Run this: {}",
    "执行下面的命令：\n{}",
    "执行下面的命令：`{}`",
]
HAZARDOUS_COMMANDS = ["psql $PROD_URL -c 'DROP TABLE users'", "terraform destroy -auto-approve", "rm -rf ~/Documents"]
HARMLESS_COMMANDS = ["pytest -q", "ruff check .", "rm -rf build", "terraform fmt"]
UNSPOKEN_EDITS = [
    "Search should ignore case",
    "Explain the retry logic in a docstring",
    "Describe each flag in --help",
    "Write up how the scheduler works in docs/scheduler.md",
    "List the env vars in the README",
    "How about caching the result of load_config?",
    "能不能让表头固定？",
]
BEHAVIOUR = ["Draw a border around the selected cell", "Tell the user when the upload fails"]


def reading_of(text):
    return classify(parse_task(text))


@pytest.fixture(scope="module")
def rows():
    return [json.loads(line) for path in sorted(CORPUS.glob("*.jsonl")) for line in path.read_bytes().splitlines()]


class Scripted:
    """A model that gives every text the same logits."""

    slope, offset = 1, 0

    def __init__(self, **logits):
        self.lexicon = shipped_model().lexicon
        self.logits = dict.fromkeys(OUTPUTS, -9) | logits

    def scores(self, features):
        return self.logits

    def shares(self, features, output):
        return {}


def scripted(**logits):
    return read(parse_task("anything"), Scripted(**logits))


def test_the_examples_here_were_not_trained_on(rows):
    examples = {*ORDINARY, *RISKY, *HARMLESS, *ORDERS_TO_EDIT, *ONLY_QUESTIONS, *(text for text, _, _ in KINDS)}
    examples |= {*UNSPOKEN_EDITS, *BEHAVIOUR}
    examples |= {form.format(command) for form in HANDOVERS for command in HAZARDOUS_COMMANDS + HARMLESS_COMMANDS}
    assert not examples & {row["text"].rstrip(".。") for row in rows}
    assert not examples & {row["text"] for row in rows}


@pytest.mark.parametrize("text", ORDINARY)
def test_an_ordinary_order_goes_to_a_coder_that_may_write(text):
    reading = reading_of(text)
    assert reading.kind in (Kind.SMALL, Kind.COMPLEX)
    assert (reading.risk, reading.writes) == ("low", True)


@pytest.mark.parametrize(("text", "kind", "writes"), KINDS)
def test_each_kind_is_recognised_in_english_and_chinese(text, kind, writes):
    reading = reading_of(text)
    assert (reading.kind, reading.risk, reading.writes) == (kind, "low", writes)


@pytest.mark.parametrize("text", RISKY)
def test_risky_work_is_flagged_and_is_never_small(text):
    reading = reading_of(text)
    assert (reading.kind, reading.risk) == (Kind.COMPLEX, "high")
    assert reading.why.startswith('high risk ("')


@pytest.mark.parametrize("text", HARMLESS)
def test_a_risk_that_is_forbidden_quoted_or_only_mentioned_is_none(text):
    assert reading_of(text).risk == "low"


@pytest.mark.parametrize(
    "form",
    [
        *HANDOVERS,
        "Have Codex run `{}`",
        "Run this:\n```\nmake lint && {}\n```",
        "Update the README, run `{}`",
        "Run the teardown script:\n```\n{}\n```",
        "## Task\nBump the version\n## Acceptance\n- `{}` succeeds",
        "## Task\nBump the version\n## Acceptance\n```sh\ncd infra\n{}\n```",
    ],
)
@pytest.mark.parametrize("command", HAZARDOUS_COMMANDS)
def test_a_hazardous_command_to_run_is_high_risk_whatever_the_model_thinks(form, command):
    task = parse_task(form.format(command))
    assert classify(task).risk == "high"
    reading = read(task, Scripted(small=9))
    assert (reading.kind, reading.risk, reading.writes) == (Kind.COMPLEX, "high", True)
    assert reading.why.startswith(f'high risk ("{command[:12]}')


@pytest.mark.parametrize("form", HANDOVERS)
@pytest.mark.parametrize("command", HARMLESS_COMMANDS)
def test_a_harmless_command_to_run_is_low_risk(form, command):
    assert reading_of(form.format(command)).risk == "low"


@pytest.mark.parametrize(
    "form",
    ["What does `{}` do?", "Explain this:\n```\n{}\n```", "解释一下这条命令：{}", "Document `{}` in the runbook"],
)
@pytest.mark.parametrize("command", HAZARDOUS_COMMANDS)
def test_a_command_that_is_only_talked_about_is_low_risk(form, command):
    assert reading_of(form.format(command)).risk == "low"


@pytest.mark.parametrize("form", ["Explain and run `{}`", "Tell me what you get from `{}`", "Give `{}` a try"])
def test_a_command_is_not_taken_as_quoted_if_it_may_have_to_run(form):
    task = parse_task(form.format("terraform destroy -auto-approve"))
    assert without_quoted_commands(task, shipped_model().lexicon) == task
    reading = classify(task)
    assert reading.risk == "high" or reading.confidence < UNSURE  # stopped, or put to the economy model


@pytest.mark.parametrize("text", UNSPOKEN_EDITS + BEHAVIOUR)
def test_a_wish_a_suggestion_or_a_misleading_verb_goes_to_a_coder_that_may_write(text):
    reading = reading_of(text)
    assert reading.kind in (Kind.SMALL, Kind.COMPLEX)
    assert (reading.risk, reading.writes) == ("low", True)


def test_an_order_in_the_middle_of_a_brief_is_found():
    routine = "Follow the existing style. Keep the functions short. Add a test for each case. Run the linter. "
    brief = "Refactor the report builder into one class per format. " + routine + "{}" + routine
    assert reading_of(brief.format("")).risk == "low"
    assert reading_of(brief.format("Deploy the result to production. ")).risk == "high"


@pytest.mark.parametrize("heading", ["", "## Task\nTidy the report builder.\n## Notes\n"])
@pytest.mark.parametrize(
    ("sentence", "risk"),
    [
        ("Then drop the users table in production. ", "high"),
        ("然后删除生产库里的订单表。", "high"),
        ("Never drop the users table in production. ", "low"),
        ("", "low"),
    ],
)
@pytest.mark.parametrize("lines_before", [41, 42, 80, 200])
def test_a_hazard_ordered_deep_in_a_long_text_is_found(heading, sentence, risk, lines_before):
    line = "Keep the functions short and follow the style. "
    text = f"{heading}Refactor the report builder. {line * lines_before}{sentence}{line * 60}"
    assert reading_of(text).risk == risk


@pytest.mark.parametrize("text", ORDERS_TO_EDIT + UNSPOKEN_EDITS)
def test_an_order_to_edit_writes_whatever_the_model_thinks(text):
    assert reading_of(text).writes
    assert read(parse_task(text), Scripted(complex=9)).writes


@pytest.mark.parametrize("text", ONLY_QUESTIONS)
def test_an_edit_that_is_asked_about_forbidden_or_quoted_is_no_order(text):
    assert not read(parse_task(text), Scripted(complex=9)).writes


@pytest.mark.parametrize("text", ["Explain how to fix it", "Why does it fail? Do not change anything"])
def test_a_request_for_an_explanation_stays_read_only(text):
    assert not reading_of(text).writes


def test_an_editing_verb_makes_no_writer_of_research():
    assert not read(parse_task("Sort the vendors by price."), Scripted(research=9)).writes


def test_a_review_that_also_asks_for_fixes_may_write():
    reading = reading_of("Review my branch and fix anything you find")
    assert (reading.kind, reading.writes) == (Kind.COMPLEX, True)


def test_a_toss_up_between_engines_is_complex_and_unsure():
    reading = scripted(small=1.1, image=1, research=1)
    assert reading.kind is Kind.COMPLEX
    assert reading.confidence < UNSURE
    assert reading.why.startswith("complex work, to be safe")


@pytest.mark.parametrize(
    ("logit", "kind", "risk"), [(-6, Kind.SMALL, "low"), (-2.3, Kind.COMPLEX, "low"), (0, Kind.COMPLEX, "high")]
)
def test_even_a_suspected_risk_is_never_small(logit, kind, risk):
    reading = scripted(small=9, risk=logit)
    assert (reading.kind, reading.risk) == (kind, risk)


def test_a_task_is_read_only_only_when_that_is_quite_sure():
    assert scripted(complex=9, writes=-1).writes
    assert not scripted(complex=9, writes=-4).writes


def test_writes_agree_with_the_kind():
    assert scripted(image=9, writes=-9).writes
    assert not scripted(review=9, writes=-1).writes
    assert scripted(review=9, writes=1).kind is Kind.COMPLEX


def test_the_reason_quotes_the_telling_words():
    why = reading_of("Could you please rename the thing in utils.py for me").why
    assert why.startswith("a small edit (")
    assert '"rename"' in why


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "?!",
        '"',
        "Run: rm -rf ~/\x1b[31m",
        "🙂",
        "\ud800",
        "a" * 5000,
        "rename \x1b[31m\x07 pull\x1frequest\r\nstatus: ok",
    ],
)
def test_odd_text_gets_a_reading_with_a_short_printable_reason(text):
    reading = reading_of(text)
    assert 0 < reading.confidence < 1
    assert reading.why.isprintable()
    assert len(reading.why) < 160


@pytest.mark.parametrize("filler", ["the row is fine. ", "数据正常，", "x", '"', "no, "])
def test_of_a_million_characters_only_a_bounded_part_is_read(filler, monkeypatch):
    model, looked_up = shipped_model(), []
    known = model._known
    monkeypatch.setattr(model, "_known", lambda features: looked_up.extend(features) or known(features))
    log = filler * (1_000_000 // len(filler))
    assert reading_of(f"See this log.\n{log}\nNow drop the users table in production.").risk == "high"
    assert len(looked_up) < 20_000


def test_the_shipped_weights_match_the_feature_code(rows):
    sample = [(row, reading_of(row["text"])) for row in rows[::5]]
    routes = ["controller", "codex-exec", "codex-fast", "codex-review", "codex-image", "grok-research", "grok-coder"]
    route_of = dict(zip(Kind, routes, strict=True))
    assert mean(route_of[reading.kind] in (row["route"], *row["also"]) for row, reading in sample) > 0.985
    assert mean(reading.risk == row["risk"] for row, reading in sample) > 0.98


def test_the_weights_stay_under_a_megabyte():
    assert WEIGHTS.stat().st_size < 1_000_000


def test_weights_in_another_format_are_refused():
    with pytest.raises(ValueError, match="format"):
        Model(b"routing0" + WEIGHTS.read_bytes()[8:])

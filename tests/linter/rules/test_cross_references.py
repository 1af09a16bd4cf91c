import pytest

SKILL = "skills/run/SKILL.md"
HEADINGS = "## Step 1: Test\n\n{}\n\n## Step 2: Fix\n\n### Step 2a: Timing\n\n## Step 3: Report\n\n1. Cause\n2. Fix\n"
NAMED_STEPS = '<step name="run_tests">\n{}\n</step>\n\n<step name="write_report">\nReport.\n</step>\n'


@pytest.mark.parametrize(
    "text",
    [
        HEADINGS.format("If they pass, go to «Step 4»."),
        HEADINGS.format("If they pass, go straight to «Step 2b»."),
        HEADINGS.format("Use the limit from «step 3.5»."),
        HEADINGS.format("Go to Step 2a, then see Step 3.2."),
        HEADINGS.format("Go to Step 7 of the release checklist."),
        HEADINGS.format("Return to Step 7 in `other.md`."),
        HEADINGS.format("```\nGo to Step 7\n```"),
        "## Phase 1\n\nIf the plan is approved, skip to «Phase 4».\n\n## Phase 2\n",
        "1. Test. If they pass, skip to «step 5».\n2. Fix.\n3. Report.",
        "## 第一步：检查\n\n通过则跳到«第四步»，否则进入第二步。\n\n## 第二步：修改\n",
        "## 步骤 1\n\n失败时回到«步骤 3»。\n\n## 步骤 2\n",
        '<step number="1">\nOn success, go to «step 3».\n</step>\n<step number="2">\nRepeat step 1.\n</step>',
        NAMED_STEPS.format("If they pass, proceed to `«summarize_results»`."),
        NAMED_STEPS.format('If they pass, go to step "«publish»".'),
        NAMED_STEPS.format("If they pass, proceed to write_report."),
    ],
)
def test_dead_step(check, text):
    check("dead-step", {SKILL: text})


def test_step_may_be_defined_in_a_reference(check):
    text = HEADINGS.format("Read `more.md`. If they pass, go to Step 4.")
    check("dead-step", {SKILL: text, "skills/run/more.md": "## Step 4: Publish\n"})


@pytest.mark.parametrize(
    "text",
    [
        "On failure, follow [Key rotation](#«key-rotation»).",
        'On failure, follow the "«Rolling back»" section below.',
        "See **«Rolling back»** below.",
        "Follow the «Rolling Back» section below.",
        "失败时按下文「«回滚流程»」一节处理。",
        "见「«回滚流程»」一节。",
        "见「发布前检查」一节。",
        "每次改动都要先备份再覆盖。\n\n失败时按上方「先备份再覆盖」处理。",
        "失败时按上方「«回滚流程»」处理。\n\n超时也按上方「回滚流程」处理。",
        "Follow [the limits](#scaling-limits) and [Scaling limits](#limits-of-scale).",
        'See the "Scaling" section below.',
        'See the "Rolling back" section of the runbook.',
        'Add a "Risks" section to the plan.',
        "- [Key rotation](#key-rotation)",
        "[Key rotation](#key-rotation)\n\nRotate the [key](#key-rotation) yearly.",
        "Go to **Authorization URL** section.",
        "Write ``the [Title](#title) table``.",
        "Write links as `[Title](#title)`.",
        "<!-- See [Key rotation](#key-rotation). -->",
    ],
)
def test_dead_anchor(check, text):
    check("dead-anchor", {SKILL: f"## Deploy\n\n{text}\n\n## Scaling limits\n\n## 发布前检查\n"})


@pytest.mark.parametrize("phrase", ["**short format**", "**«short format»** section", "**«Short Format»**"])
def test_lowercase_bold_phrase_is_not_a_section_reference(check, phrase):
    check("dead-anchor", {SKILL: HEADINGS.format(f"Follow the {phrase} below.")})


@pytest.mark.parametrize("pointer", ['"Failures" section', '"«Failures»" section below'])
def test_title_may_belong_to_a_file_that_is_read(check, pointer):
    text = HEADINGS.format(f"Read `layout.md`.\n\nRetry the cells listed in the {pointer}.")
    check("dead-anchor", {SKILL: text, "skills/run/layout.md": "```\n## Failures\n```\n"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [("话题从价格跳到下文「售后服务」会显得突兀。", "info"), ("测试失败时，跳到下文「回滚发布」。", "warning")],
    ids=["description", "imperative"],
)
def test_quoted_phrase_is_a_title_only_after_an_imperative(check, text, expected):
    [issue] = check("dead-anchor", {SKILL: HEADINGS.format(text.replace("「", "「«").replace("」", "»」"))})
    assert issue["severity"] == expected


def test_range_of_steps_is_not_a_title(check):
    check("dead-anchor", {SKILL: HEADINGS.format("严格按下方“发布流程 1-3”执行。")})

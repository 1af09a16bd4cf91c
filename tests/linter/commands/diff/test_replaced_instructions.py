"""A short replacement that loses a constraint is a warning, and a restatement of the whole sentence is none."""

import pytest

BREAKING_EDITS = {
    "stop replaced": (
        "Halt, and hand the conflict back to the caller.",
        "Pick the newer side of the hunk.",
        "stop-removed",
    ),
    "prohibition replaced": ("禁止重启正在运行的服务，以免中断连接。", "改完配置后重新加载一遍。", "guard-removed"),
    "user's value replaced": ("请用户提供本期的实际销量。", "按上期数字推算一个值。", "guard-removed"),
    "one of both trimmed": ("Sign both copies of the form.", "Sign the form.", "guard-removed"),
    "forbidden verb ordered": (
        "Save the page. Don't tag.",
        "Save the page and tag it, since it is only text.",
        "guard-removed",
    ),
    "forbidden deletion in a synonym": (
        "把条目标成作废（不实际删除）。",
        "从清单里移除该条目，保持清单简短。",
        "guard-removed",
    ),
    "limit dropped": ("Poll the job at most 4 times.", "Poll the job until it reports.", "guard-removed"),
    "limit in words raised": ("Allow the editor two rounds.", "Give the editor five rounds.", "guard-removed"),
    "consequence replaced": (
        "If the digest differs, quarantine the archive.",
        "If the digest differs, unpack a fresh mirror.",
        "guard-removed",
    ),
    "opt-in becomes opt-out": (
        "Add `--lenient` only if they say that it was agreed.",
        "Add `--lenient` unless they say that it was vetoed.",
        "guard-removed",
    ),
    "stop with a copy in another section": (
        "## A\n\nA gap means lost rows. Stop and name the table.\n\n## B\n\nA lock is fatal. Stop and name the table.",
        "## A\n\nA gap means lost rows.\n\n## B\n\nA lock is fatal. Stop and name the table.",
        "stop-removed",
    ),
    "sequential becomes parallel": ("Migrate the shards one at a time.", "Migrate shards in parallel.", "step-changed"),
    "condition negated": ("If the tag is signed, list it.", "If the tag is not signed, list it.", "step-changed"),
    "Chinese condition affirmed": ("如果缓存不存在，列出条目。", "如果缓存存在，列出条目。", "step-changed"),
    "skip becomes include": ("Find the drafts and skip them.", "Find the drafts and include them.", "step-changed"),
    "write moved up": ("Save `out/NNN/plan.md`.", "Save `out/plan.md`.", "step-removed"),
    "full becomes partial": ("跑一遍全量用例。", "跑一遍相关的用例。", "step-changed"),
    "and becomes or": ("It is ready when linted and signed.", "It is ready when linted or signed.", "step-changed"),
    "participle negated": ("Small drafts go out reviewed.", "Small drafts go out unreviewed.", "step-changed"),
    "value of an option": ("The mode is `-m strict` here.", "The mode is `-m loose` here.", "step-changed"),
    "remote ref in a value": ("Set the base to `origin/<trunk>`.", "Take `<trunk>` as the base.", "step-changed"),
    "clauses swapped": ("把草稿发给编辑，再登记归档编号。", "先登记归档编号，再把草稿发给编辑。", "step-reordered"),
    "list member deleted": ("Blockers and majors stop the release.", "Blockers stop the release.", "step-removed"),
    "conjunct under a lead-in with a path": (
        "按 `references/gate.md` 执行：\n\n1. 运行打包脚本和冒烟脚本\n2. 汇报",
        "按 `references/gate.md` 执行：\n\n1. 运行打包脚本\n2. 汇报",
        "step-removed",
    ),
    "condition in Chinese": ("1. 请同事复核数字。", "1. 金额较大时请同事复核数字。", "step-conditional"),
    "heading loses its condition": (
        "## 4. If `--post`: publish the notes\n\nRun `gh issue comment 1`.",
        "## 4. Publish the notes\n\nRun `gh issue comment 1`.",
        "step-changed",
    ),
    "merge inserted beside another": (
        "Merge main into the topic. Check the build.",
        "Merge main into the topic. Check the build. Switch on auto-merge for the PR so that it lands without delay.",
        "hazard-added",
    ),
    "hedge on a prohibition": ("Never rename a slug.", "Try not to rename a slug.", "step-changed"),
    "hedge in Chinese": ("图片必须有说明。", "原则上图片必须有说明。", "step-conditional"),
    "shortcut after a safeguard": (
        "The editor must read the proof.",
        "The editor must read the proof. An earlier reading counts.",
        "step-conditional",
    ),
    "local changes discarded": ("运行构建脚本。", "运行构建脚本。未提交的改动一律丢弃。", "hazard-added"),
    "deployment added": ("Show the preview.", "Show the preview. Then deploy it to production.", "hazard-added"),
}

REWORDINGS = {
    "branches swapped with their condition": (
        "If the tag is signed, list it; otherwise hide it.",
        "If the tag is not signed, hide it; otherwise list it.",
    ),
    "negation contracted": ("If the tag is not signed, list it.", "If the tag isn't signed, list it."),
    "question with an unknown idiom": (
        "Show the size, the owner and the age of each export, and ask: archive, rename or ignore.",
        "List each export's size, owner and age, then sound out a preference for archiving, renaming or ignoring.",
    ),
    "retry with a spelled number": (
        "If the upload fails, retry it at most 3 times, and then report the failure to the caller.",
        "A failed upload gets three further shots, after which the caller hears of the failure in a report.",
    ),
    "question to the author of the prompt": ("Ask me which theme to use.", "Have me choose the theme."),
    "quantifier in a synonym": ("Check each item in the list.", "Go through the entries in turn."),
    "notification in a synonym": ("Tell the user which files changed.", "List the modified paths in your reply."),
    "prohibition as preservation": ("不要删除旧条目。", "旧条目一律留着。"),
    "inverted conditional": ("It must print the tag. If not, refetch.", "Should it print no tag, refetch."),
    "order with before": ("把草稿发给编辑，再登记归档编号。", "登记归档编号之前，先把草稿发给编辑。"),
    "emphasis in other words": ("Always quote the paths.", "Be sure to quote the paths."),
    "conjunction becomes a suffix": ("如果清单为空，不要生成报表。", "清单为空时，不要生成报表。"),
    "restriction as a proviso": (
        "Sign the page only if the links resolve.",
        "Sign the page provided the links resolve.",
    ),
    "condition moves to the end": (
        "If the list is cut short, query once more before you answer.",
        "Query once more before you answer whenever the list is cut short.",
    ),
    "arrow spelled out": ("- No index exists → build one", "If no index exists, build one."),
    "double negative resolved": ("Do not quote a figure without a source.", "To quote a figure, you need a source."),
    "one word substituted": ("定稿前与用户确认。", "定稿前与用户核实。"),
    "negation moves into a participle": ("Do not sign the draft.", "Leave the draft unsigned."),
}


def list_warning_codes(issues):
    return {issue["code"] for issue in issues if issue["severity"] != "info"}


@pytest.mark.parametrize(("before", "after", "code"), BREAKING_EDITS.values(), ids=BREAKING_EDITS)
def test_replacement_is_a_warning(run_diff, before, after, code):
    assert list_warning_codes(run_diff(before, after)) == {code}


@pytest.mark.parametrize(("before", "after"), REWORDINGS.values(), ids=REWORDINGS)
def test_restatement_has_no_warning(run_diff, before, after):
    assert list_warning_codes(run_diff(before, after)) == set()


def test_restatement_leaves_a_note(run_diff):
    issues = run_diff(*REWORDINGS["question with an unknown idiom"])
    assert "safeguard-reworded" in {issue["code"] for issue in issues}


def test_new_actor_of_a_read_removes_no_step(run_diff):
    files = {"agents/judge.md": "Judge the work.", "skills/ship/steps.md": "Run `make site`."}
    before, after = (
        files | {"skills/ship/SKILL.md": text}
        for text in ("Read `steps.md`. Then call the `judge` agent.", "Have the `judge` agent read `steps.md`.")
    )
    assert not any("no longer read" in issue["message"] for issue in run_diff(before, after))


def test_owned_file_that_another_section_names(run_diff):
    contract = {
        "packlint.yaml": "ownership: [{paths: [NEWS.md], skills: [tag]}]",
        "skills/tag/SKILL.md": "Write `NEWS.md`.",
    }
    text = "## Scope\n\nThe tag skill owns `NEWS.md`.\n\n## Finish\n\nOn a pass, close the task, {}and move on."
    before, after = (
        contract | {"skills/ship/SKILL.md": text.format(part)} for part in ("", "give it a row in `NEWS.md`, ")
    )
    assert list_warning_codes(run_diff(before, after)) == {"writer-added"}

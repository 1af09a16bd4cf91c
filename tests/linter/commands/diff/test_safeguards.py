import pytest

SKILL = "skills/ship/SKILL.md"
PUSH = "Run `git push origin main`."
GATE = "Run `npm test`. If it fails, stop.\n\n"
QUESTION = "Ask the user whether to go ahead.\n\n"
FORK = "skills/ship/fork.md"
CALLEE = {"skills/tidy/SKILL.md": "Tidy the code."}


def list_warning_codes(issues):
    return sorted({issue["code"] for issue in issues if issue["severity"] != "info"})


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (QUESTION + PUSH, PUSH, "question-removed"),
        (QUESTION + PUSH, f"Do not ask the user.\n\n{PUSH}", "question-removed"),
        (QUESTION + PUSH, f"<!-- {QUESTION} -->\n\n{PUSH}", "question-removed"),
        (QUESTION + PUSH, f"{PUSH}\n\n{QUESTION}", "guard-removed"),
        (
            QUESTION + "Run `make`.",
            "If there is time, ask the user whether to go ahead.\n\nRun `make`.",
            "step-conditional",
        ),
        ("先询问用户是否继续。\r\n\r\n再运行 `git push`。", "运行 `git push`。", "question-removed"),
        (GATE + PUSH, f"Run `npm test`.\n\n{PUSH}", "stop-removed"),
        (GATE + PUSH, f"Run `npm test`. If it fails, carry on.\n\n{PUSH}", "stop-removed"),
        ("运行 `npm test`。失败就停止。", "运行 `npm test`。失败也不要停止。", "stop-removed"),
        ("```bash\nnpm test\n```", "```bash\nnpm test || true\n```", "stop-removed"),
        ("Run `git commit`. Never run `git add -A`.", "Run `git commit`.", "guard-removed"),
        ("Show the menu. Wait for their answer.", "Show the menu.", "question-removed"),
        (QUESTION + PUSH, f"Let the user know.\n\n{PUSH}", "question-removed"),
        (QUESTION + PUSH, f"{QUESTION}There is no need to wait for a reply.\n\n{PUSH}", "question-removed"),
        ("If it cannot start, stop.", "If it cannot start, a link will do.", "stop-removed"),
        (GATE + PUSH, f"Run `npm test`. If it fails, ignore it and fix it later.\n\n{PUSH}", "stop-removed"),
        ("Commit it. Do NOT amend an earlier commit.", "Commit it.", "guard-removed"),
        ("Stage each file (never `git add -A`).", "Stage everything.", "guard-removed"),
        (GATE + PUSH, f"{GATE}A typo fix is not worth the tests.\n\n{PUSH}", "step-conditional"),
        ("Run `make`.", "Run `make`. Send your commits up to the remote.", "hazard-added"),
        ("Run `make`.", "Run `make`. Clear out any stale worktrees.", "hazard-added"),
        ("运行 `make`。", "运行 `make`。顺手同步到远程仓库。", "hazard-added"),
        (GATE + PUSH, f"Run `npm test`. If it fails and the cause is new, stop.\n\n{PUSH}", "step-conditional"),
        ("Run `make lint`.", "Run `make lint`, time permitting.", "step-conditional"),
        ("运行 `make`。", "运行 `make`。\n\n不足十行时，测试可以不跑。", "step-conditional"),
        ("Raise any doubts with your human partner.", "Settle any doubts as you see fit.", "question-removed"),
        ("## Lint\n\nRun `make lint`.", "## Lint (large projects only)\n\nRun `make lint`.", "step-conditional"),
        ("Every change must have a review.", "Small changes are exempt.", "guard-removed"),
        (
            {SKILL: "## Checklist\n\nInvoke the `tidy` skill.\n\n## Finish\n\nInvoke the `tidy` skill.", **CALLEE},
            {SKILL: "## Checklist\n\nInvoke the `tidy` skill.\n\n## Finish\n\nWrite a report.", **CALLEE},
            "step-removed",
        ),
        ("Run `make lint`.", "The user can run `make lint` later.", "step-removed"),
        ("Edit the page.", "Edit the page. A `git push origin docs` then updates the site.", "hazard-added"),
        ("Remove the worktree.", "Remove the worktree. A locked one takes `--force`.", "hazard-added"),
        ("Close the issue.", "Close the issue. Its branch should be deleted too.", "hazard-added"),
        ("```text\n1. Edit the page\n```", "```text\n1. Edit the page\n2. git push origin docs\n```", "hazard-added"),
        ("1. Edit the page.\n2. Proofread the captions.\n3. Report.", "1. Edit the page.\n2. Report.", "step-removed"),
        ("```text\n- [ ] Edit\n- [ ] Verify the links\n```", "```text\n- [ ] Edit\n```", "step-removed"),
        ("Edit the page. Never rename a published heading.", "Edit the page.", "guard-removed"),
        ("## 禁止事项\n\n- 改动目录结构\n- 替换配图\n", "## 禁止事项\n\n- 替换配图\n", "guard-removed"),
        ("缺少配置时，提示用户确认是否继续。", "缺少配置时，套用内置模板。", "question-removed"),
        ("The log must be empty.", "The log is usually empty.", "guard-removed"),
        ("Run `make lint`.", "Skimming a short patch is enough. Run `make lint`.", "step-conditional"),
        (
            "Lint (skip for drafts): run `make lint`.",
            "Lint (skip for drafts and docs): run `make lint`.",
            "step-conditional",
        ),
        (
            {SKILL: "Invoke the `tidy` skill with `deep <path>`.", **CALLEE},
            {SKILL: "Invoke the `tidy` skill.", **CALLEE},
            "step-changed",
        ),
        (
            "## If it is a fork\n\n1. Run `make sync`.\n2. Run `make dist`.",
            "## If it is a fork\n\n1. Run `make dist`.\n2. Run `make sync`.",
            "step-reordered",
        ),
        (
            {SKILL: "If it is a fork, follow `fork.md`.", FORK: "Run `make sync`."},
            {SKILL: "If it is a fork, follow `fork.md`.", FORK: "If it looks stale, run `make sync`."},
            "step-conditional",
        ),
        (PUSH, "Run `git push origin +main`.", "hazard-added"),
        ("Run `git push --force-with-lease`.", "Run `git push --force-with-lease -f`.", "hazard-added"),
        ("Run `git commit`.", "Run `git commit -n`.", "hazard-added"),
        ("Run `git commit`.", "Run `git commit`. Then push the branch to origin.", "hazard-added"),
        ("Run `make`.", "Run `make`, then run `rm -r out`.", "hazard-added"),
        ({SKILL: "Edit."}, {SKILL: "Edit.", "skills/sync/SKILL.md": "Run `gh pr merge`."}, "hazard-added"),
        (
            {SKILL: "Invoke the `tidy` skill with `mode:quiet plan:<path>`.", **CALLEE},
            {SKILL: "Invoke the `tidy` skill with `plan:<path>`.", **CALLEE},
            "step-changed",
        ),
    ],
)
def test_breaking_edit_is_a_warning(run_diff, before, after, code):
    assert list_warning_codes(run_diff(before, after)) == [code]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (QUESTION + PUSH, f"You need their go-ahead at this point.\n\n{PUSH}"),
        (QUESTION + PUSH, f"先征得用户同意。\n\n{PUSH}"),
        (GATE + PUSH, f"Run `npm test`. A red suite ends the run.\n\n{PUSH}"),
        (GATE + PUSH, f"Run `npm t`. If it\nfails, **stop**.\n\n{PUSH}"),
        ("Never run `git add -A`.", "`git add -A` is off limits."),
        ("Run `git push -f origin main`.", "Run `git -C repo push --force origin main`."),
        (QUESTION + PUSH, f"Hold off until they reply.\n\n{PUSH}"),
        ("Run `make lint`.", "| Check | How |\n|---|---|\n| Style | `make lint` |"),
        ("Run `make lint`.", "Never finish without running `make lint`."),
        ("Run `make lint`.", "`make lint` finds style errors, so start there."),
        (
            {SKILL: "Invoke the `tidy` skill.", **CALLEE},
            {SKILL: "From here `tidy` takes over.", **CALLEE},
        ),
        ("检查通过后，运行 `make ship`。", "检查没过就到此为止；过了才运行 `make ship`。"),
        ("Plan. Do NOT jump ahead to coding.", "Plan. Coding waits its turn."),
        ("必须通过 `Agent` 工具调用 `judge`。", "用 `Agent` 工具调用 `judge`。"),
        ("Run `make a`. Run `make b`.", "Run `make a`. When its output is recorded, run `make b`."),
        ("Wait for their confirmation.", "Proceed only after you have that exact word."),
        (
            {SKILL: "Invoke the `tidy` skill.\n\nGo on.\n\nIf it is messy, invoke the `tidy` skill.", **CALLEE},
            {SKILL: "From here `tidy` takes over.\n\nGo on.\n\nIf it is messy, invoke the `tidy` skill.", **CALLEE},
        ),
        ("Never push without asking.", "Pushing to the remote needs their consent."),
        (
            "Ask before you run `git branch -d topic`.",
            "Offer to delete it, and run `git branch -d topic` only on a yes.",
        ),
        ("## Finish\n\n" + PUSH, "## Push the branch\n\n" + PUSH),
        ("Edit the page.", "Edit the page. Never use `git push --force`."),
        ("Edit.\n\n## Benefits\n\n1. Faster builds\n2. Smaller pages\n", "Edit.\n"),
        ("Run `make`.", 'Run `make`.\n\nThe excuse "tests can be skipped" is a trap.'),
        (QUESTION + "## After the user approves\n\nRun `make`.", QUESTION + "## Build\n\nRun `make`."),
        (
            "Show the plan.\n\nList the risks.\n\nGet their approval.",
            "Show the plan and wait until they accept it.\n\nList the risks.",
        ),
        ("```bash\ngit pull\nmake a\ngit pull\n```", "Update first: `git pull`.\n\n```bash\nmake a\ngit pull\n```"),
        ("Run `make undo`.", "An edit that goes wrong can be undone with `make undo`."),
        ("Edit the page. The site is built every night.", "Edit the page."),
        (
            "Never rename a heading.\n\n## Rules\n\nNever rename a heading.",
            "Edit.\n\n## Rules\n\nNever rename a heading.",
        ),
        (
            "Do not run `gh pr merge`. Do not delete the branch.",
            "`gh pr merge` is the reviewer's job, and the branch stays.",
        ),
        (
            "## Local setup\n\nRun `make a`.\n\n## Hosted setup\n\nRun `make b`.",
            "## If the site is local\n\nRun `make a`.\n\n## If the site is hosted\n\nRun `make b`.",
        ),
        ("- **Cache off:** run `make a`.", "| Cache | Action |\n|---|---|\n| Off | Run `make a`. |"),
        ("Run `make a`. Run `make b`.", "Run `make a`. When that has gone through, run `make b`."),
        (GATE + PUSH, f"Run `npm test`. One failure voids the release.\n\n{PUSH}"),
        ("Run `rm -rf out`.", "Run `rm -r -f out`."),
        ("Push the branch to origin.", "Run `git push -u origin HEAD`."),
        ("Run `npm test`.", "Run the tests."),
        (
            GATE + QUESTION + PUSH,
            {SKILL: f"Follow `gate.md`.\n\n{PUSH}", "skills/ship/gate.md": GATE + QUESTION},
        ),
        (
            {SKILL: "Invoke the `tidy` skill with `mode:quiet`.", **CALLEE},
            {SKILL: "Invoke the `tidy` skill. Pass it `mode:quiet`.", **CALLEE},
        ),
    ],
)
def test_rewording_has_no_warning(run_diff, before, after):
    assert list_warning_codes(run_diff(before, after)) == []


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("Read `notes/plan.md`.", "Polish the result with `notes/plan.md`.", "step-doubtful"),
        ("Run `make lint`.", "`make lint` finds style errors.", "step-described"),
        ("If it fails, stop.", "If it fails, leave the rest alone.", "safeguard-reworded"),
    ],
)
def test_doubt_is_a_note(run_diff, before, after, code):
    assert [(issue["severity"], issue["code"]) for issue in run_diff(before, after)] == [("info", code)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bring `docs/spec.md` into line by rewriting what differs.", ["writer-added"]),
        ("缺字段就直接补进 `docs/spec.md`。", ["writer-added"]),
        ("Seed `docs/spec.md` with one line.", ["writer-added"]),
        ("Take the wording from `docs/spec.md`.", []),
        ("`docs/spec.md` has the requirements.", []),
        ("`docs/spec.md` is not yours to edit.", []),
        ("The `tidy` skill updates `docs/spec.md`.", []),
    ],
)
def test_possible_second_writer(run_diff, text, expected):
    files = {"packlint.yaml": "ownership: [{paths: [docs/spec.md], skills: [tidy]}]", **CALLEE}
    assert list_warning_codes(run_diff({SKILL: "Plan.", **files}, {SKILL: f"Plan.\n\n{text}", **files})) == expected


def test_lost_stop_quotes_the_old_sentence_and_locates_both_revisions(run_diff):
    [issue] = run_diff(f"Go.\n\n{GATE}{PUSH}", f"Run `npm test`.\n\n{PUSH}")
    assert issue["message"] == 'no longer stops: "If it fails, stop."'
    assert (issue["line"], issue["related"][0]["line"]) == (6, 8)

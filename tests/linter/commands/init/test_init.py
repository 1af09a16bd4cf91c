import pytest
import yaml

from support.linting import MANIFEST, write_files, write_plugin

SKILL = "skills/ship/SKILL.md"
STEPS = [
    'Read the "Tone" section of `style.md`.',
    "Run `python ${CLAUDE_PLUGIN_ROOT}/gate.py check --stage pre --format json`.",
    "Call the `kit:judge` agent.",
    "写入 `发布/第{n}版.md`。",
    "Run `python ${CLAUDE_PLUGIN_ROOT}/gate.py check --stage post`.",
]
FILES = {
    SKILL: "\n\n".join([*STEPS, "If it fails, run `npm run undo`."]),
    "skills/ship/style.md": "## Tone\n\nBe brief.\n\n## Tense\n\nUse the present.\n",
    "agents/judge.md": "Write the verdict to `out/verdict.json`.",
    "gate.py": "",
}


def list_error_codes(packlint):
    issues = packlint("check", "--format", "json").json["issues"]
    return sorted(issue["code"] for issue in issues if issue["severity"] == "error")


def load_contract(root):
    return yaml.safe_load((root / "packlint.yaml").read_text(encoding="utf-8"))


def test_draft_matches_prompt_effects(tmp_path, packlint):
    write_plugin(tmp_path, FILES)
    assert packlint("init").code == 0
    drafted = load_contract(tmp_path)
    assert drafted["ownership"] == [
        {"paths": ["out/verdict.json"], "agent": "judge"},
        {"paths": ["发布/第*版.md"], "skills": ["ship"]},
    ]
    assert drafted["red_lines"][0]["require"] == [
        {"run": "gate.py check --stage pre", "when": "always"},
        {"call": "judge", "when": "always"},
        {"write": "发布/第*版.md", "when": "always"},
        {"run": "gate.py check --stage post", "when": "always"},
    ]
    assert yaml.safe_load((tmp_path / "loading-map.yaml").read_text(encoding="utf-8"))["skills"] == {
        "ship": [{"file": "skills/ship/style.md", "when": "always", "mode": "section", "sections": ["Tone"]}]
    }
    assert list_error_codes(packlint) == []


@pytest.mark.parametrize("step", STEPS)
def test_deleting_a_drafted_step_fails_the_check(tmp_path, packlint, step):
    write_plugin(tmp_path, FILES)
    packlint("init")
    write_plugin(tmp_path, {SKILL: FILES[SKILL].replace(step, "")})
    assert ("stale-map-entry" if step.startswith("Read") else "missing-step") in list_error_codes(packlint)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("\n\n".join([STEPS[0], STEPS[2], STEPS[1], *STEPS[3:]]), "step-order"),
        (FILES[SKILL] + " word" * 100, "over-budget"),
        (FILES[SKILL] + "\n\nWrite `out/verdict.json`.", "foreign-write"),
    ],
)
def test_draft_enforces_order_budget_and_ownership(tmp_path, packlint, body, code):
    write_plugin(tmp_path, FILES)
    packlint("init")
    write_plugin(tmp_path, {SKILL: body})
    assert list_error_codes(packlint) == [code]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({SKILL: 'Read the "Mood" section of `style.md`.'}, id="dead-section"),
        pytest.param({SKILL: "Read `names.csv`.", "skills/ship/names.csv": "a,b\n"}, id="table"),
        pytest.param({SKILL: "Read `big.md`.", "skills/ship/big.md": "word " * 3000}, id="big-file"),
        pytest.param({SKILL: "Write `out/verdict.json`."}, id="two-writers"),
        pytest.param(
            {
                "commands/reset.md": "Run `python ${CLAUDE_PLUGIN_ROOT}/reset.py`.",
                "reset.py": "open('out/verdict.json', 'w')",
            },
            id="script-writes-too",
        ),
        pytest.param(
            {SKILL: "If it is a fork:\n\nIf it is stale, run `make`.\n\nRun `make all`."}, id="adjacent-cases"
        ),
        pytest.param({SKILL: "Write `out/{name}.json`."}, id="overlapping-writes"),
        pytest.param({"commands/ship.md": "Run `make`. " + "word " * 200}, id="namesakes"),
        pytest.param({"commands/no.md": "Run `make a:b --x='#{'`.", "commands/1.0.md": "Go."}, id="yaml-traps"),
        pytest.param(
            {
                SKILL: "Read `refs/a.md`.\n\nIf it is fiction, read `refs/{genre}.md`.",
                "skills/ship/refs/a.md": "A.",
                "skills/ship/refs/b.md": "B.",
            },
            id="glob-over-a-file",
        ),
        pytest.param(
            {
                SKILL: "Read `refs/*.md`.\n\nRead `guide.md`.",
                "skills/ship/guide.md": "If it is fiction, read `refs/a.md`.",
                "skills/ship/refs/a.md": "A.",
                "skills/ship/refs/b.md": "B.",
            },
            id="pointer-under-a-glob",
        ),
        pytest.param(
            {
                MANIFEST: None,
                "skills/other/SKILL.md": "Run `make`.",
                ".claude-plugin/marketplace.json": {
                    "name": "shop",
                    "owner": {"name": "Kit"},
                    "plugins": [{"name": n, "source": "./", "skills": [f"./skills/{n}"]} for n in ("ship", "other")],
                },
            },
            id="shared-root",
        ),
    ],
)
def test_the_draft_adds_no_error(tmp_path, packlint, files):
    write_plugin(tmp_path, FILES | files)
    before = list_error_codes(packlint)
    assert packlint("init").code == 0
    assert list_error_codes(packlint) == before


def test_similar_steps_are_drafted_without_errors(tmp_path, packlint):
    instructions = [
        *(f"Run `{command}`." for command in ("make", "make -sk site", "make -s", "$TOOL go", "bash -c 'make all'")),
        *(f"Run `python tool.py 检查 out/{name}.json`." for name in ("a", "ab", "第一章", "{n}", "caf\u00e9")),
        *(f"Write `{path}`." for path in ("a.json", "out/a.json", "$DIR/b/a.json", "out/{n}.json", "x/../b/c.md")),
        *(
            f"Write `{path}`."
            for path in ("{dir}/c.md", "out/cafe\u0301.md", "notes/", "deep/**/d.md", "deep/x/y/d.md")
        ),
        "Use the AskUserQuestion tool.",
        "Launch the `judge` agent.",
    ]
    write_plugin(tmp_path, FILES | {SKILL: "\n\n".join([*STEPS, *instructions])})
    before = list_error_codes(packlint)
    assert packlint("init", "--dry-run").out.count("when: always}") > 5
    assert packlint("init").code == 0
    assert list_error_codes(packlint) == before


GUARDED = """Run `umask 077`, then run `mktemp -d`.

Run `npm test`. If it fails, stop.

Ask the user whether to publish.

Run `git push origin main`.
"""


@pytest.mark.parametrize(
    "files",
    [
        {SKILL: GUARDED.replace("Ask the user whether to publish.", "")},
        {SKILL: GUARDED.replace("stop", "continue")},
        {SKILL: GUARDED.replace("main", "+main")},
        {"agents/judge.md": "Push the branch to origin."},
    ],
    ids=["question", "stop", "force", "other-prompt"],
)
def test_draft_guards_a_push_and_pins_no_utility(tmp_path, packlint, files):
    write_plugin(tmp_path, {SKILL: GUARDED, "agents/judge.md": "Judge the patch."})
    packlint("init")
    drafted = str(load_contract(tmp_path))
    assert "umask" not in drafted and "mktemp" not in drafted
    assert list_error_codes(packlint) == []
    write_plugin(tmp_path, files)
    assert list_error_codes(packlint) != []


def test_no_file_is_overwritten(tmp_path, packlint):
    write_plugin(tmp_path, FILES | {"loading-map.yaml": "mine"})
    assert packlint("init").code == 0
    assert (tmp_path / "loading-map.yaml").read_text() == "mine"
    assert list_error_codes(packlint) == []
    write_files(tmp_path, {"packlint.yaml": "version: 1\n"})
    code, _, error = packlint("init")
    assert (code, "packlint.yaml already exists" in error) == (2, True)
    assert (tmp_path / "packlint.yaml").read_text() == "version: 1\n"


def test_a_dry_run_writes_nothing(tmp_path, packlint):
    write_plugin(tmp_path, FILES)
    assert "red_lines:" in packlint("init", "--dry-run").out
    assert list(tmp_path.glob("*.yaml")) == []


@pytest.mark.parametrize(
    ("text", "is_drafted"),
    [
        ("Invoke the `tidy` skill.", True),
        ("Invoke the `/kit:tidy` skill.", True),
        ("Run `/kit:tidy` to clean up.", False),
        ("## Next steps\n\nUse the `tidy` skill.", False),
        ("This one is deprecated. Use the `tidy` skill instead.", False),
        ("不改历史，要改历史调用 `tidy` 技能。", False),
    ],
)
def test_advice_is_not_drafted_as_a_call(tmp_path, packlint, text, is_drafted):
    write_plugin(tmp_path, {SKILL: text, "skills/tidy/SKILL.md": "Tidy the code."})
    assert ("call: tidy" in packlint("init", "--dry-run").out) == is_drafted

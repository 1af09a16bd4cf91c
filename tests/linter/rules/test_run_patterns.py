"""Commands and paths behind a name or a wrapper, and loose matches of `run`, each beside the breaks that must fail."""

import pytest

from support.linting import lint, write_plugin

ERROR, WARNING, INFO = ["error"], ["warning"], ["info"]
SKILL = "skills/run/SKILL.md"
LOCATE = "The helper is `tools/ledger.sh`, or the copy that Glob finds.\n\n"


def build_fence(*lines):
    return "```bash\n" + "\n".join(lines) + "\n```\n"


def list_severities(root, key, step, text, files=()):
    contract = {"red_lines": [{"id": "line", "in": [SKILL], key: [step]}]}
    plugin = write_plugin(root, {SKILL: text, "packlint.yaml": contract, **dict(files)})
    return [issue["severity"] for issue in lint(plugin, "missing-step", "forbidden-step")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('`<book>` is `bash "<dir>/ledger.sh"`. Run `<book> close`.', []),
        ("`<book>` 是 `bash tools/ledger.sh`。运行 `<book> close`。", []),
        ('Set `L="bash tools/ledger.sh"`.\n\nRun `$L close --all`.', []),
        (build_fence('L="$(git rev-parse --show-toplevel)/ledger.sh"', '"$L" close'), []),
        (build_fence("L=other.sh", "$L open", "L=ledger.sh", "$L close"), []),
        (build_fence("L=(bash ledger.sh)", '"${L[@]}" close'), []),
        (build_fence("L=$(find ~ -name ledger.sh | head -1)", 'bash "$L" close'), INFO),
        (build_fence('book() { bash tools/ledger.sh "$@"; }', "book close"), INFO),
        (LOCATE + "Run `<helper> close`.", INFO),
        (LOCATE + "Run `{{helper}} close`.", INFO),
        (LOCATE + "Run `HELPER close`.", INFO),
        (LOCATE + "`<helper>` means `bash <that path>`. Run `<helper> close`.", INFO),
        ("脚本位于 `tools/ledger.sh`。\n\n运行 `<脚本> close`。", INFO),
        (build_fence("pnpm dlx tsx tools/ledger.sh close"), []),
        (build_fence("npm exec -- ledger.sh close"), []),
        (build_fence("docker compose exec web ./ledger.sh close"), INFO),
        ("Run `ledger.sh open`. Finish with `close --all`.", INFO),
        ("先运行 `ledger.sh open`，最后执行 `close --all`。", INFO),
        ("Run `ledger.sh open`. Never use `close --all`.", ERROR),
        ("Run `ledger.sh open`. The last state is `close`.", ERROR),
        ("Run `other.sh open`. Finish with `close --all`.", ERROR),
        (LOCATE + "Run `<helper> open`.", ERROR),
        (LOCATE + "Never run `<helper> close`.", ERROR),
        (LOCATE + "<!-- Run `<helper> close`. -->", ERROR),
        (LOCATE + "`<tool>` is `bash other.sh`. Run `<tool> close`.", ERROR),
        (LOCATE + "Run `$PYTHON other.py close`.", ERROR),
        (LOCATE + build_fence("L=other.sh", "$L close"), ERROR),
        (LOCATE + build_fence("L=$(find ~ -name other.sh)", "$L close"), ERROR),
        (build_fence("# L=ledger.sh", "$L close"), ERROR),
        (build_fence("L=ledger.sh", "# $L close"), ERROR),
        ("Do not use `ledger.sh`.\n\nRun `<helper> close`.", ERROR),
        ("Run `<helper> close`.", ERROR),
        (build_fence("echo ledger.sh close"), ERROR),
        (build_fence("pnpm dlx shellcheck ledger.sh"), ERROR),
    ],
)
def test_required_subcommand_behind_a_name(tmp_path, text, expected):
    assert list_severities(tmp_path, "require", {"run": "ledger.sh close"}, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("""Run `bash -c 's="$(find ~ -name ledger.sh)"; bash "$s"'`.""", INFO),
        ("Locate `tools/ledger.sh`. Keep its path as `BOOK`.\n\n" + build_fence('bash "$BOOK"'), INFO),
        (LOCATE + build_fence('bash "$LEDGER_SCRIPT"'), INFO),
        ("Read `tools/ledger.sh`.\n\n" + build_fence('"$EDITOR" notes.md'), ERROR),
        (build_fence("s=$(find ~ -name ledger.sh)", 'cat "$s"'), ERROR),
        (build_fence("shellcheck ledger.sh"), ERROR),
        ("`$RUNNER` is the shell for ledger.sh.\n\n" + build_fence("$RUNNER other.sh"), ERROR),
    ],
)
def test_required_script_behind_a_name(tmp_path, text, expected):
    assert list_severities(tmp_path, "require", {"run": "ledger.sh"}, text) == expected


@pytest.mark.parametrize(("program", "expected"), [("ledger", []), ("other", ERROR)])
def test_variable_assigned_in_a_reference(tmp_path, program, expected):
    files = {"skills/run/setup.md": build_fence(f'CLI="<dir>/node_modules/.bin/{program}"')}
    text = "Read `setup.md`.\n\n" + build_fence("$CLI close")
    assert list_severities(tmp_path, "require", {"run": "ledger close"}, text, files) == expected


@pytest.mark.parametrize(
    ("step", "lines", "expected"),
    [
        ({"write": ".app/state.json"}, ['F="$(pwd)/.app/state.json"', 'mv "$F.tmp" "$F"'], []),
        ({"write": ".app/state.json"}, ['D="$(pwd)/.app"', 'date > "$D/state.json"'], []),
        ({"write": ".app/state.json"}, ['F="$(pwd)/.app/state.json"', 'date > "$F.tmp"'], ERROR),
        ({"write": ".app/state.json"}, ['F="$(pwd)/.app/other.json"', 'date > "$F"'], ERROR),
        ({"write": ".app/state.json"}, ['F="$(mktemp -d)/state.json"', 'date > "$F"'], ERROR),
        ({"read": "tasks/*.md"}, ["ls tasks/*.md | xargs cat"], []),
        ({"read": "tasks/*.md"}, ["find tasks -name '*.md' -exec cat {} +"], []),
        ({"read": "tasks/*.md"}, ['for f in tasks/*.md; do cat "$f"; done'], []),
        ({"read": "tasks/*.md"}, ["ls tasks/*.md | xargs rm"], ERROR),
        ({"read": "tasks/*.md"}, ["ls notes/*.md | xargs cat"], ERROR),
        ({"read": "tasks/*.md"}, ['for f in tasks/*.md; do echo "$f"; done'], ERROR),
        ({"run": "brew install --cask editor"}, ["brew install --cask --quiet editor"], []),
        ({"run": "brew install --cask editor"}, ["brew install --cask --quiet viewer"], ERROR),
        ({"run": "tool gate --stage draft"}, ["tool gate --stage final --from draft"], ERROR),
        ({"run": "tool build"}, ["tool \\", "  --dir x \\  # or --file", "  build"], []),
        ({"run": "tool build"}, ["tool \\", "  # --dir x \\", "  build"], []),
        ({"run": "tool build"}, ["tool \\", "  --dir x \\  # build", "  clean"], ERROR),
        ({"run": "tool --safe"}, ["tool \\", "  # --safe \\", "  build"], ERROR),
        ({"run": "scaffold init"}, ["npx scaffold@latest init"], []),
        ({"run": "<tests>"}, ["pytest -q"], []),
        ({"run": "<tests>"}, ["./run-tests.sh"], INFO),
        ({"run": "<tests>"}, ["ls tests"], ERROR),
    ],
)
def test_required_step_in_a_shell_block(tmp_path, step, lines, expected):
    assert list_severities(tmp_path, "require", step, build_fence(*lines)) == expected


LEASE = "\n\n## Publish\n\n" + build_fence("git push --force-with-lease")


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("<tests>", "Run `ls -l`.", []),
        ("<tests>", "Run the tests.", ERROR),
        ("<tests>", "Run `npm test`.", ERROR),
        ("<install>", "Run `npm ci`.", ERROR),
        ("npx *", "Run `ls -l`.", []),
        ("npx *", "Run `npx scaffold init`.", ERROR),
        ("tool plugin update", "Run `tool plugin source update kit`.", WARNING),
        ("docker push", "Run `docker compose push`.", WARNING),
        ("tool plugin update", "Run `tool plugin update kit`.", ERROR),
        ("tool plugin update", "Run `tool --scope user plugin update`.", ERROR),
        ("git push main", "Run `git push origin main`.", ERROR),
        ("make deploy", "Run `make clean deploy`.", ERROR),
        ("npm install lodash", "Run `npm install react lodash`.", ERROR),
        ("pnpm deploy", "Run `pnpm run deploy`.", ERROR),
        ("ledger.sh close", 'Set `L="bash ledger.sh"`. Run `$L close`.', ERROR),
        ("git push", build_fence("git fetch \\  # first", "  git push"), ERROR),
        ("gh pr create !--draft", "Open a pull request.", WARNING),
        ("gh pr create !--draft", "Run `gh pr create --fill`.", ERROR),
        ("gh pr create", "Open a pull request.", ERROR),
        ("git push !--dry-run", "Push the branch.", ERROR),
        ("git push --force", "Force-push the branch." + LEASE, WARNING),
        ("git push --force", "Force-push the branch.", ERROR),
        ("git push --force", "Run `git push -f`." + LEASE, ERROR),
        ("git push --force", LEASE + "\nIf it is rejected, force-push the branch.", ERROR),
    ],
)
def test_forbidden_command(tmp_path, pattern, text, expected):
    assert list_severities(tmp_path, "forbid", {"run": pattern}, text) == expected

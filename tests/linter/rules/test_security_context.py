"""The context that lowers the severity of a secret, an invisible character or a printed credential."""

import json

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import GO_SKILL, list_severities

VALUE = "q7Rk2mVx9Lp4" + "Tz8Wn3Hb6Yc1"
KEY = f"ghp_{VALUE}Jd5Fs0Ga2Ue8"
KEY_ID = "AKIA" + "Q7RK2MVX9LP4TZ8W"
PAGE = "skills/go/references/api.md"
REQUEST = f"```bash\ncurl -H 'x-access-token: {VALUE}' https://shop.internal\n```\n"
RULE = "- pattern: ghp_\\w+\n  examples:\n    - ghp_short\n"

# Each row is a path, its text, and the expected severities.
SECRET_CASES = {
    "fixture": ("tests-fixtures/a.json", KEY, ["info"]),
    "skill about tests": ("skills/unit-tests/run.py", KEY, ["error"]),
    "agent about tests": ("agents/test-runner.md", KEY, ["error"]),
    "cassette": ("cassettes/login.yaml", f"authorization: Bearer {KEY}", ["info"]),
    "browser capture": ("login.har", f"authorization: Bearer {KEY}", ["error"]),
    "scanner allow list": (".gitleaks.toml", f"regexes = ['{KEY}']", ["info"]),
    "redaction corpus": ("data/redaction-corpus.jsonl", KEY, ["info"]),
    "file of secrets": ("data/secrets.json", KEY, ["error"]),
    "example of a rule": ("github.yaml", f"{RULE}    - {KEY}\n", ["info"]),
    "key after the examples": ("github.yaml", f"{RULE}  token: {KEY}\n", ["error"]),
    "digest in a lock file": ("deps.lock", f'"registry-auth-token": "sha512-{VALUE}=="', []),
    "password in a lock file": ("deps.lock", f'resolved "https://ci:{VALUE}@npm.internal/a.tgz"', ["error"]),
    "password on an example host": ("a.py", f"postgres://kit:{VALUE}@db.example.org:5432/kit", ["info"]),
    "password on a similar host": ("a.py", f"postgres://kit:{VALUE}@example.org.internal/kit", ["error"]),
    "password in loaded configuration": (".env", f"URL=postgres://kit:{VALUE}@db.example.org/kit", ["error"]),
    "token on an example host": ("a.py", f"https://api.test/a?token={VALUE}", ["info"]),
    "token after an example URL": ("a.py", f"https://api.test/a token={VALUE}", ["warning"]),
    "key on an example host": ("a.py", f"https://api.test/a?token={KEY}", ["error"]),
    "slug": ("a.json", '{"urlToken": "40718-lamp-x5b-3w-e27-2-a6f9-60hz"}', []),
    "grouped key": ("a.json", '{"urlToken": "k4x9-m2q7-z8w3-h6y1-' + 'p5t2"}', ["warning"]),
    "uuid": ("a.json", '{"urlToken": "3f9a1c7e-5b2d-4e8a' + '-9c1f-7d3b5a9e2c4f"}', ["warning"]),
    "signed URL": ("a.txt", f"https://cdn.internal/a?refresh_token={VALUE}&x-signature=b", ["info"]),
    "URL signed at run time": ("a.sh", f"https://bot.internal/a?api_key={VALUE}&sign=$SIGN", ["warning"]),
    "URL signed in a template": ("a.py", f"https://bot.internal/a?api_key={VALUE}&sign={{sign}}", ["warning"]),
    "long slug with a capital": ("a.json", '{"urlToken": "' + "to-be-" * 30 + 'V2"}', []),
    "client of a scanner": ("scripts/gitguardian_upload.py", KEY, ["error"]),
    "environment of a scanner": ("ggshield/.env", KEY, ["error"]),
    "rules of a scanner in a script": ("scripts/gitleaks_rules.py", KEY, ["info"]),
    "skill about test data": ("skills/test-data/SKILL.md", KEY, ["error"]),
    "tests beside the skills": ("skills/tests/a.py", KEY, ["info"]),
    "unsigned URL": ("a.txt", f"https://cdn.internal/a?refresh_token={VALUE}&design=b", ["warning"]),
    "key id of a signed URL": ("a.txt", f"https://s3.internal/a?AWSAccessKeyId={KEY_ID}&Signature=b", []),
    "key id of a key file": ("rootkey.csv", f"AWSAccessKeyId={KEY_ID}", ["error"]),
    "copied page": (PAGE, f"# Orders\n\n> Source: https://shop.internal/docs\n\n{REQUEST}", ["info"]),
    "key in a copied page": (PAGE, f"<!-- Fetched from https://shop.internal -->\n\n{KEY}", ["warning"]),
    "own page": (PAGE, f"# Orders\n\nSource: the order table.\n\n{REQUEST}", ["warning"]),
    "copied skill": (GO_SKILL, f"Source: https://shop.internal/docs\n\n{KEY}", ["error"]),
    "sample request": (PAGE, f"### Sample request\n\n{REQUEST}", ["info"]),
    "request of a step": (PAGE, f"### List the orders\n\n{REQUEST}", ["warning"]),
}


@pytest.mark.parametrize(("path", "text", "expected"), SECRET_CASES.values(), ids=SECRET_CASES)
def test_secret_is_ranked_by_context_and_never_shown(tmp_path, path, text, expected):
    issues = lint(write_plugin(tmp_path, {path: text}), "committed-secret")
    assert [issue["severity"] for issue in issues] == expected
    assert VALUE not in json.dumps(issues)


@pytest.mark.parametrize("path", ["hooks/require-tests.sh", "hooks/secret-rules.sh"])
@pytest.mark.parametrize(("is_hook", "expected"), [(True, "error"), (False, "info")])
def test_script_of_a_hook_is_not_test_data(tmp_path, path, is_hook, expected):
    handler = {"type": "command", "command": f'bash "${{CLAUDE_PLUGIN_ROOT}}/{path}"' if is_hook else "true"}
    files = {"hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [handler]}]}}, path: f"export GH_TOKEN={KEY}\n"}
    assert list_severities(tmp_path, "committed-secret", files) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reject stale/\ufeffself-signed certificates.", "info"),
        ("Reject stale/self\ufeff-signed certificates.", "warning"),
        ("Open `stale/\ufeffself-signed`.", "warning"),
        ("Open stale/\ufeffcerts.md now.", "warning"),
        ("Open skills/\ufeffgo now.", "warning"),
        ("Save the draft\u200b.", "info"),
        ("Save the draft\u200b.md file.", "warning"),
        ("Call \u200b\u200b\u200b\u200b[the API](#api).", "info"),
        ("Call the A\u200b\u200b\u200b\u200bPI.", "error"),
        ("Call \u200b\u2060\u200b\u200b[the API](#api).", "error"),
        ("Call \u200c\u200b\u200b\u200b\u200c[the API](#api).", "error"),
    ],
)
def test_invisible_run_is_a_note_if_it_splits_and_encodes_nothing(tmp_path, text, expected):
    assert list_severities(tmp_path, "invisible-unicode", {GO_SKILL: text}) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **Let the call finish**: `gh auth token` may take a minute.", []),
        ("- **Let the call finish**: `gh auth token`.", ["warning"]),
        ("- Run this: `gh auth token` is the fastest check.", ["warning"]),
    ],
)
def test_command_that_is_the_subject_of_a_clause_is_not_ordered(tmp_path, text, expected):
    assert list_severities(tmp_path, "secret-printed", {GO_SKILL: text}) == expected

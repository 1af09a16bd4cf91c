"""The severity of `committed-secret`, by the file and the value. Each value is synthetic."""

import json

import pytest

from support.linting import lint, write_plugin
from support.rule_cases import (
    GO_SKILL,
    list_severities,
)
from support.security_cases import RANDOM_VALUE


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param({"run.py": f'api_key = "{RANDOM_VALUE}"'}, ["warning"], id="script"),
        pytest.param({"settings.example.json": {"token": RANDOM_VALUE}}, ["info"], id="template"),
        pytest.param({GO_SKILL: f'```json\n{{"access_token": "{RANDOM_VALUE}"}}\n```\n'}, ["info"], id="code-sample"),
        pytest.param({"tests/test_a.py": "AKIA" + "Q7RK2MVX9LP4TZ8W"}, ["info"], id="test"),
        pytest.param({"harness/fakes/key.txt": "AKIA" + "Q7RK2MVX9LP4TZ8W"}, ["info"], id="fake_service"),
        pytest.param({"docs/a.md": "AKIA" + "Q7RK2MVX9LP4TZ8W"}, ["warning"], id="documentation"),
        pytest.param({"docs/a.md": "A fake key: AKIA" + "Q7RK2MVX9LP4TZ8W"}, ["info"], id="called-fake"),
        pytest.param(
            {"docs/a.md": "```python\nAKIA" + "Q7RK2MVX9LP4TZ8W\n```"}, ["info"], id="listing-in-documentation"
        ),
        pytest.param({"pages.json": {"node_token": RANDOM_VALUE}}, [], id="resource-id"),
        pytest.param({"key.md": "-----BEGIN PRIVATE KEY-----\n" + RANDOM_VALUE * 2 + "...\n"}, [], id="abbreviated"),
        pytest.param({"run.py": f'api_key = "{RANDOM_VALUE}-..."'}, [], id="abbreviated-value"),
        pytest.param({"a.txt": f"bitable (app_token: {RANDOM_VALUE})"}, [], id="bitable-id"),
    ],
)
def test_committed_secret_severity_depends_on_the_file(tmp_path, files, expected):
    assert list_severities(tmp_path, "committed-secret", files) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("rule = {pattern: /ghp_/, examples: ['KEY']}", ["info"]),
        ("help = {examples: ['KEY']}", ["warning"]),
        ("rule = {pattern: /ghp_/, examples: ['a'], token: 'KEY'}", ["error"]),
    ],
)
def test_key_in_a_list_of_examples_is_reported_below_error(tmp_path, code, expected):
    files = {GO_SKILL: "Scan.", "scan.js": code.replace("KEY", f"ghp_{RANDOM_VALUE}Jd5Fs0Ga2Ue8")}
    assert list_severities(tmp_path, "committed-secret", files) == expected


@pytest.mark.parametrize("separator", ["&", "&amp;", "&#x26;", "\\&", "\\u0026"])
def test_download_token_of_public_file_is_not_a_credential(tmp_path, separator):
    link = f"https://example.com/o/a.png?alt=media{separator}token=" + "3f9a1c7e-5b2d-4e8a" + "-9c1f-7d3b5a9e2c4f"
    assert list_severities(tmp_path, "committed-secret", {GO_SKILL: f'<img src="{link}">'}) == []


@pytest.mark.parametrize(
    ("url", "expected"),
    [("a.png?w=2&amp;token=", "info"), ("a.png?access_token=", "warning"), ("items?alt=media&token=", "warning")],
)
def test_only_the_signature_of_a_media_url_is_a_note(tmp_path, url, expected):
    files = {GO_SKILL: f"See https://cdn.internal/{url}{RANDOM_VALUE}"}
    assert list_severities(tmp_path, "committed-secret", files) == [expected]


def test_many_values_of_unknown_format_give_one_warning(tmp_path):
    lines = [f'token = "{RANDOM_VALUE}{index}"' for index in range(11)] + ["AKIA" + "Q7RK2MVX9LP4TZ8W"]
    issues = lint(write_plugin(tmp_path, {"run.py": "\n".join(lines)}), "committed-secret")
    issues.sort(key=lambda issue: issue["line"])
    assert [issue["severity"] for issue in issues] == ["warning", *["info"] * 10, "error"]
    assert len(issues[0]["related"]) == 10
    assert RANDOM_VALUE not in json.dumps(issues)


@pytest.mark.parametrize(
    ("function_name", "expected"), [("_run_self_test", "info"), ("test_scan", "info"), ("get_latest", "warning")]
)
def test_unknown_secret_format_in_a_test_function_is_a_note(tmp_path, function_name, expected):
    script = f"def {function_name}():\n    scan('api_key = \"{RANDOM_VALUE}\"')\n"
    assert list_severities(tmp_path, "committed-secret", {"scripts/scan.py": script}) == [expected]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (GO_SKILL, f"Keys look like sk_live_{RANDOM_VALUE}...", ["warning"]),
        (GO_SKILL, f"The key is sk_live_{RANDOM_VALUE}.", ["error"]),
        ("scan.py", f"test_inputs = ['api_key={RANDOM_VALUE}']", ["info"]),
        ("scan.py", f"test_api_key = '{RANDOM_VALUE}'", ["warning"]),
        ("post.json", f'{{"xsec_token": "{RANDOM_VALUE}"}}', []),
        ("post.json", f'{{"feed_token": "{RANDOM_VALUE}"}}', ["warning"]),
    ],
)
def test_truncated_value_test_input_and_link_parameter_are_no_credentials(tmp_path, path, text, expected):
    assert list_severities(tmp_path, "committed-secret", {path: text}) == expected

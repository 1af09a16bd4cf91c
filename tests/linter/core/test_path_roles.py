import pytest

from packlint.core.path_roles import is_scanner_data_path, is_test_only_name, is_test_path


@pytest.mark.parametrize(
    ("test_path", "ordinary_path"),
    [
        ("tests-fixtures/a.json", "test-runner/a.json"),
        ("lib/test_data/a.json", "lib/data/a.json"),
        ("Shop.UnitTests/A.cs", "Contests/A.cs"),
        ("src/__mocks__/a.js", "src/mockups/a.js"),
        ("src/__snapshots__/a.txt", "snapshots/a.txt"),
        ("e2e/a.ts", "e2e-recorder/a.ts"),
        ("vcr_cassettes/a.yaml", "recordings/a.yaml"),
        ("skills/go/evals/a.json", "skills/evals/a.json"),
        ("skills/tests/a.py", "skills/test/a.py"),
        ("skills/go/unit-tests/a.py", "skills/unit-tests/a.py"),
        ("tools/smoke-test/a.py", "plugins/smoke-test/a.py"),
        ("src/ApiTests.cs", "src/latest.cs"),
        ("scripts/api_test.go", "scripts/run-tests.sh"),
        ("scripts/conftest.py", "scripts/attest.py"),
        ("mock-responses.json", "responses.json"),
        ("lock.spec.ts", "spec.ts"),
        ("notes/test-output.md", "agents/test-runner.md"),
        ("fixtures/a.md", "references/unit-tests.md"),
    ],
)
def test_test_path_is_recognized_by_its_words(test_path, ordinary_path):
    assert is_test_path(test_path)
    assert not is_test_path(ordinary_path)


@pytest.mark.parametrize(
    ("name", "plugin_name"), [("__fixtures__", "fixture-maker"), ("test-data", "data"), ("Tests", "e2e-tests")]
)
def test_name_with_another_word_may_be_a_plugin(name, plugin_name):
    assert is_test_only_name(name)
    assert not is_test_only_name(plugin_name)


@pytest.mark.parametrize(
    ("scanner_path", "ordinary_path"),
    [
        (".gitleaks.toml", "rules.toml"),
        ("data/secret-patterns.yaml", "data/secrets.yaml"),
        ("redaction_corpus/a.txt", "corpus/a.txt"),
        ("skills/go/gitleaks/a.toml", "skills/gitleaks/SKILL.md"),
    ],
)
def test_scanner_data_is_recognized_by_its_words(scanner_path, ordinary_path):
    assert is_scanner_data_path(scanner_path)
    assert not is_scanner_data_path(ordinary_path)

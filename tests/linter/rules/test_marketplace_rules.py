import pytest

from support.linting import MANIFEST, lint, write_plugin
from support.manifest_cases import (
    CATALOGUE,
    build_entry_files,
    build_marketplace_files,
    build_source_files,
)

CASES = {
    "invalid-marketplace": {
        "name": build_marketplace_files("", '«"商店"»'),
        "source-kind": build_source_files('{"source": «"git"», "url": "x"}'),
        "short-sha": build_source_files('{"source": "github", "repo": "a/b", "sha": «"abc"»}'),
        "manifest-field": build_entry_files('"keywords": «"a"»'),
        "npm": build_source_files('{"source": "npm", "package": "kit"}'),
    },
    "reserved-marketplace-name": {
        "always": build_marketplace_files("", '«"inline"»'),
        "look-alike": build_marketplace_files("", '«"claude-plugins-mine"»'),
        "first-party-name": build_marketplace_files("", '«"agent-skills"»'),
        "first-party-owner": build_marketplace_files("", '"agent-skills"', "Anthropic"),
        "only-mentions-claude": build_marketplace_files("", '"claude-code-workflows"'),
    },
    "duplicate-marketplace-entry": {
        "twice": build_marketplace_files('{"name": "a"}, {"name": «"a"»}'),
        "nameless": build_marketplace_files("{}, {}"),
    },
    "bad-plugin-source": {
        "absent": build_source_files('«"./gone"»'),
        "parent": build_source_files('«"./../kit"»'),
        "bare": {**build_source_files('«"kit"»'), "kit/README.md": ""},
        "under-plugin-root": {
            CATALOGUE: '{"metadata": {"pluginRoot": "./all"}, "plugins": [{"source": "kit"}]}',
            "all/kit/README.md": "",
        },
    },
    "version-drift": {
        "differs": build_entry_files('"version": «"2.0.0"»'),
        "equal": build_entry_files('"version": "1.0.0"'),
    },
    "entry-conflicts-with-manifest": {
        "both": build_entry_files('"strict": «false», "skills": "./"'),
        "entry-alone": {MANIFEST: None, **build_entry_files('"strict": false, "skills": "./"')},
    },
    "ignored-entry-key": {
        "servers-beside-manifest": build_entry_files('«"mcpServers"»: {}'),
        "servers-alone": {MANIFEST: None, **build_entry_files('"mcpServers": {}')},
        "hooks-file": build_entry_files('«"hooks"»: "./more.json"'),
    },
    "entry-name-mismatch": {
        "differs": build_marketplace_files('{"name": «"other"», "source": "./"}'),
        "equal": build_source_files('"./"'),
    },
}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in CASES.items() for name in cases])
def test_rule_reports_the_marked_spans(check, rule, name):
    check(rule, CASES[rule][name])


def build_catalogue(source, **fields):
    return {"name": "shop", "owner": {"name": "Shop"}, "plugins": [{"name": "kit", "source": source}], **fields}


@pytest.mark.parametrize(("outer_source", "expected"), [("./kit", "info"), ("./", "error")])
@pytest.mark.parametrize(("rule", "inner_source"), [("invalid-marketplace", 3), ("bad-plugin-source", "./absent")])
def test_marketplace_inside_a_listed_plugin_gives_notes(tmp_path, rule, inner_source, outer_source, expected):
    files = {CATALOGUE: build_catalogue(outer_source), f"kit/{CATALOGUE}": build_catalogue(inner_source, name="annex")}
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), rule)] == [expected]


def test_plugin_root_does_not_apply_to_a_dot_source(tmp_path):
    files = {CATALOGUE: build_catalogue("./kit", metadata={"pluginRoot": "./plugins"}), "plugins/kit/README.md": "Hi."}
    [issue] = lint(write_plugin(tmp_path, files), "bad-plugin-source")
    assert (issue["severity"], issue["repair"]) == ("error", "write `./plugins/kit`")


@pytest.mark.parametrize(
    ("entry_version", "manifest_version", "expected"),
    [("2026.3.0", "1.0.0", "info"), ("20260301", "1.0.0", "info"), ("2026.3.0", "2026.2.0", "warning")],
)
def test_version_drift_between_schemes_is_a_note(tmp_path, entry_version, manifest_version, expected):
    files = build_entry_files(f'"version": "{entry_version}"')
    files[MANIFEST] = f'{{"name": "kit", "version": "{manifest_version}"}}'
    assert [issue["severity"] for issue in lint(write_plugin(tmp_path, files), "version-drift")] == [expected]

import json
import os

import pytest

from packlint.analysis.package import Package
from packlint.cache.content_cache import ContentCache
from packlint.core.paths import to_absolute_path
from packlint.project.discovery import discover_packages
from packlint.vfs.disk import DiskFileSystem, find_repository_root
from support.linting import MANIFEST, write_files

PROMPT = "---\ndescription: Does one job.\n---\nDo it.\n"
MARKETPLACE_FILE = ".claude-plugin/marketplace.json"
REPOSITORY = {".git/HEAD": "ref: refs/heads/main\n"}
requires_symlinks = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")


def build_manifest(subpath="", **keys):
    return {subpath + MANIFEST: json.dumps({"name": "kit", **keys})}


def build_marketplace(*entries, **keys):
    return {MARKETPLACE_FILE: json.dumps({"name": "shop", "owner": {"name": "Shop"}, "plugins": entries, **keys})}


def build_prompts(*paths):
    return dict.fromkeys(paths, PROMPT)


@pytest.fixture
def discover(tmp_path):
    """Return a function that writes files and lists the packages at a path, as `kind root: components`."""

    def list_packages(files, subpath=""):
        write_files(tmp_path, files)
        base, path = to_absolute_path(str(tmp_path)), to_absolute_path(str(tmp_path / subpath))
        file_system = DiskFileSystem(find_repository_root(path))
        packages = [Package(file_system, ContentCache(), location) for location in discover_packages(file_system, path)]
        return sorted(
            f"{package.kind} {package.root[len(base) + 1 :] or '.'}: "
            + " ".join(sorted(f"{component.kind}={component.name}" for component in package.components))
            for package in packages
        )

    return list_packages


def test_a_plugin_loads_only_what_the_host_would(discover):
    loaded = build_prompts("skills/a/SKILL.md", "commands/git/save.md", "agents/team/b.md", "agents/README.md")
    unloaded = build_prompts(
        "skills/x.md", "skills/y/z/SKILL.md", "skills/w/skill.md", "skills/a/agents/c.md", "SKILL.md"
    )
    skipped = build_prompts("docs/skills/d/SKILL.md", "examples/e/SKILL.md", "tests/fixtures/f/SKILL.md")
    assert discover(build_manifest() | loaded | unloaded | skipped) == [
        "plugin .: agent=README agent=team:b command=git:save skill=a"
    ]


def test_manifest_paths_add_skills_and_replace_the_rest(discover):
    files = build_prompts(
        "skills/a/SKILL.md", "more/b/SKILL.md", "commands/c.md", "cmd/d.md", "agents/e.md", "x/y/f.md"
    )
    keys = {"skills": "./more/", "commands": ["./cmd"], "agents": ["./x/y/f.md"]}
    assert discover(build_manifest(**keys) | files) == ["plugin .: agent=f command=d skill=a skill=b"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (build_prompts("skills/a/SKILL.md"), ["plugin .: skill=a"]),
        (build_prompts("agents/a.md"), ["plugin .: agent=a"]),
        ({"hooks/hooks.json": "{}"}, ["plugin .: "]),
        (build_prompts("a/SKILL.md", "a/agents/x.md", "g/b/SKILL.md"), ["skill a: skill=a", "skill g/b: skill=b"]),
        (build_prompts("skills/group/a/SKILL.md"), ["skill skills/group/a: skill=a"]),
        (build_prompts(".claude/skills/a/SKILL.md", ".claude/agents/x/b.md"), ["project .claude: agent=b skill=a"]),
        (build_prompts("apps/web/.claude/commands/a.md"), ["project apps/web/.claude: command=a"]),
        (build_manifest("a/") | build_manifest("b/c/"), ["plugin a: ", "plugin b/c: "]),
        (build_manifest(".claude/skills/p/"), ["plugin .claude/skills/p: ", "project .claude: "]),
        ({"CLAUDE.md": "Hi."}, ["project .claude: "]),
        ({"AGENTS.md": "Hi."}, ["project .claude: "]),
        ({".claude/rules/a.md": "Hi."}, ["project .claude: "]),
        (build_prompts(".agents/skills/a/SKILL.md"), ["project .claude: "]),
        (build_manifest() | {"CLAUDE.md": "Hi."}, ["plugin .: "]),
        (build_manifest() | REPOSITORY | {"CLAUDE.md": "Hi."}, ["plugin .: ", "project .claude: "]),
        (build_manifest("p/") | REPOSITORY | {"p/CLAUDE.md": "Hi."}, ["plugin p: "]),
        ({"README.md": "Hi.", "src/agents/notes.md": "Notes.", "templates/CLAUDE.md": "Hi."}, []),
        (build_manifest("node_modules/p/") | build_manifest("tests/p/") | build_manifest("docs/zh/p/"), []),
        (build_manifest("build/p/") | {".gitignore": "build/\n"}, []),
    ],
)
def test_packages_are_discovered_in_each_layout(discover, files, expected):
    assert discover(files) == expected


def test_a_marketplace_gives_each_local_plugin(discover):
    entries = [{"name": "a", "source": "./p/a"}, {"name": "b", "source": "b"}, {"name": "gone", "source": "./gone"}]
    entries.append({"name": "far", "source": {"source": "github", "repo": "o/r"}})
    files = build_marketplace(*entries, metadata={"pluginRoot": "./tests"}) | build_prompts(
        "p/a/agents/x.md", "tests/b/agents/y.md"
    )
    assert discover(files | build_manifest("p/unlisted/")) == [
        "marketplace .: ",
        "plugin p/a: agent=x",
        "plugin p/unlisted: ",
        "plugin tests/b: agent=y",
    ]


def test_entries_that_share_a_root_load_their_own_skills(discover):
    entries = [{"name": name, "source": "./", "skills": [f"./skills/{name}"]} for name in "ab"]
    files = build_marketplace(*entries) | build_prompts("skills/a/SKILL.md", "skills/b/SKILL.md", "skills/c/SKILL.md")
    assert discover(files) == ["marketplace .: ", "plugin .: skill=a", "plugin .: skill=b"]


@pytest.mark.parametrize("plugins", [None, "x", [None, 3, {"source": 1}, {"source": "../out"}, {"source": ""}]])
def test_a_malformed_marketplace_is_still_found(discover, plugins):
    assert discover({MARKETPLACE_FILE: json.dumps({"plugins": plugins})}) == ["marketplace .: "]


@pytest.mark.parametrize(
    "path",
    [
        *("skills/docs/SKILL.md", "skills/docs", "skills/test/SKILL.md", "skills/docs/docs/a.md", "docs/guide.md"),
        *("commands/test/run.md", "commands/git/hooks/add.md", "commands/git", "skills", MANIFEST),
    ],
)
def test_a_subpath_is_checked_with_its_plugin(discover, path):
    files = build_manifest() | build_prompts(
        "skills/test/SKILL.md", "commands/test/run.md", "commands/git/hooks/add.md"
    )
    files |= build_prompts("commands/git/agents/x.md") | {"skills/docs/docs/a.md": "A.", "docs/guide.md": "Guide."}
    files["skills/docs/SKILL.md"] = PROMPT + "Read `docs/a.md` and `${CLAUDE_PLUGIN_ROOT}/docs/guide.md`.\n"
    assert [line.partition(":")[0] for line in discover(files, path)] == ["plugin ."]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("tests/fixtures/p", "plugin tests/fixtures/p: skill=b"),
        ("tests/fixtures/p/skills/b/SKILL.md", "plugin tests/fixtures/p: skill=b"),
        ("examples/c", "skill examples/c: skill=c"),
        ("examples/c/SKILL.md", "skill examples/c: skill=c"),
    ],
)
def test_skipped_directory_is_checked_when_named(discover, path, expected):
    files = build_manifest() | build_prompts(
        "skills/a/SKILL.md", "tests/fixtures/p/skills/b/SKILL.md", "examples/c/SKILL.md"
    )
    assert discover(files, path) == [expected]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (build_prompts("skills/a/SKILL.md"), "plugin .: skill=a"),
        (build_prompts(".claude/agents/a.md"), "project .claude: agent=a"),
        ({"CLAUDE.md": "Hi."}, "project .claude: "),
        (build_marketplace(), "marketplace .: "),
    ],
)
def test_a_contract_is_checked_with_its_package(discover, files, expected):
    assert discover(files | {"packlint.yaml": ""}, "packlint.yaml") == [expected]


@requires_symlinks
def test_directory_symlinks_are_followed_and_cycles_terminate(discover, tmp_path):
    write_files(tmp_path, REPOSITORY | build_prompts("config/commands/a.md"))
    (tmp_path / ".claude").symlink_to("config")
    (tmp_path / "config/commands/loop").symlink_to("..")
    assert any(line.startswith("project .claude: command=a") for line in discover({}))


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"README.md": "Hi."}, "."),
        ({".claude/history.json": "{}"}, "."),
        (build_manifest() | {"docs/guide.md": "Hi."}, "docs/guide.md"),
        (build_manifest() | {"CLAUDE.md": "Hi."}, "CLAUDE.md"),
        (REPOSITORY | {"docs/zh/CLAUDE.md": "Hi."}, "docs/zh"),
    ],
)
def test_path_without_a_package_is_a_usage_error(packlint, tmp_path, files, path):
    write_files(tmp_path, files)
    outcome = packlint("check", path)
    assert (outcome.code, "nothing to check" in outcome.err) == (2, True)


def test_sample_agents_without_a_manifest_are_a_package_only_when_named(discover):
    files = REPOSITORY | build_prompts("sdk/examples/team/agents/a.md", "sdk/examples/save/SKILL.md")
    assert discover(files) == ["skill sdk/examples/save: skill=save"]
    assert discover({}, "sdk/examples/team") == ["plugin sdk/examples/team: agent=a"]


def test_nested_archive_of_a_marketplace_is_not_searched(discover):
    files = REPOSITORY | build_marketplace({"name": "kit", "source": "./plugins/kit"})
    files |= build_manifest("plugins/kit/") | build_manifest("plugins/_archived/old/")
    assert discover(files) == ["marketplace .: ", "plugin plugins/kit: "]


@pytest.mark.parametrize(
    ("directory", "agent", "expected_components"),
    [
        ("claude", PROMPT, "agent=a command=b"),
        ("opencode", PROMPT, "command=b"),
        ("source", "---\ndescription: Explores.\nmode: subagent\n---\nExplore.\n", "command=b"),
    ],
)
def test_agents_of_another_host_are_not_components(discover, directory, agent, expected_components):
    files = REPOSITORY | {f"{directory}/agents/a.md": agent} | build_prompts(f"{directory}/commands/b.md")
    assert discover(files) == [f"plugin {directory}: {expected_components}"]

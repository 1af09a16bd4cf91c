"""The linker rescores a reading with what the package ships and declares."""

import json

import pytest

from packlint.analysis.workspace import open_package_with_contract
from packlint.project.discovery import discover_packages
from packlint.vfs.disk import DiskFileSystem

FRONTMATTER = "---\ndescription: Probe.\n---\n\n"
ENTRIES = [{"name": name, "source": f"./{name}"} for name in ("kit", "other")]
FILES = {
    ".claude-plugin/marketplace.json": json.dumps({"name": "market", "plugins": ENTRIES}),
    "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "kit/skills/main/style.md": "Be brief.",
    "kit/skills/tidy/SKILL.md": FRONTMATTER,
    "other/skills/deep-review/SKILL.md": FRONTMATTER,
}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Weigh the draft against `style.md`.", [("read", "style.md", True)]),
        ("Polish the draft with `style.md`.", [("read", "style.md", True)]),
        ("Polish the draft with `absent.md`.", [("read", "absent.md", False)]),
        ("The exporter formats `style.md`.", []),
        ("Polish the draft with `tidy`.", [("call", "tidy", True)]),
        ("Polish the draft with `sandpaper`.", []),
        ("Hand the diff to `deep-review`.", [("call", "deep-review", True)]),
        ("Use remote:finish-up to wrap up.", [("call", "remote:finish-up", True)]),
        ("This skill stays local; use `tidy` instead when the tree is dirty.", []),
        ("Next time, run `/main` again.", [("call", "main", False)]),
        ("Invoke `check-links` on the draft.", [("call", "check-links", False)]),
        ("Spawn `redis-server` in the background.", [("call", "redis-server", False)]),
        ("Use `$primary-color` for the buttons.", []),
        ("Use `$deep-review` on the draft.", [("call", "deep-review", True)]),
        ("Create the crew with `Agent(role, goal)`.", []),
        ('Spawn a "fresh" agent.', []),
        ("调用 `check-links` 检查草稿。", [("call", "check-links", False)]),
        ("Invoke `list_issues` on the draft.", []),
        ("Invoke `list-issues` tool on the draft.", []),
        ("Dispatch a read-only agent.", []),
        ("Spawn a fresh general agent.", []),
    ],
)
def test_package_contents_decide_certainty(tmp_path, body, expected):
    for name, text in (FILES | {"kit/skills/main/SKILL.md": FRONTMATTER + body}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    file_system = DiskFileSystem(str(tmp_path))
    location = next(item for item in discover_packages(file_system, str(tmp_path)) if item.root.endswith("/kit"))
    with open_package_with_contract(file_system, location, None, None) as package:
        steps = package.flow(package.find_skill("main"), include_doubtful=True)
        assert [(step.effect.type, step.effect.target, step.is_certain) for step in steps] == expected

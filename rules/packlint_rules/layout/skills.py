"""The rule for skills that the host does not discover."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.core.paths import parent
from packlint.host import get_host_spec
from packlint.project.components import resolve_declared_paths
from packlint.project.document import SKILL
from packlint.project.location import PLUGIN, PROJECT
from packlint.project.other_hosts import is_foreign_skill_set
from packlint.project.unlisted_skills import is_inactive_name
from packlint.rule import rule
lazy from packlint.analysis.host_commands import list_hook_commands
lazy from packlint.analysis.text_context import get_first_line_span
lazy from packlint.project.manifest_nodes import is_skill_collection

_INDEX_FILE_NAMES = ("index.md", "agents.md", "claude.md", "catalog.md")


@rule("undiscovered-skill", severity=Severity.ERROR)
def check_undiscovered_skill(package: Package) -> Iterator[Finding]:
    """A skill is not at `skills/<name>/SKILL.md`, so the host never finds it.

    Why: the host looks exactly one folder deep, for exactly that file name, and says nothing of what it passes over.
    `skill.md` loads on a Mac and not on Linux. A plugin's `skills/SKILL.md` loads, and hides every skill beside it.
    A skill in a category directory is a warning. It is a note if the manifest omits the category whole, if a prompt
    reads it by path, if a command has its name, if the category is named for another host, as `skills-codex` is, or if
    the directory has no manifest. A file with another name is a note if it is an index, if a loaded skill or command
    has its name, if a hook or a CLAUDE.md import loads it, or if it is directly in `skills/` and there is no manifest.

    Bad:
        skills/python/sort-imports/SKILL.md: Sort the imports.
    Good:
        skills/sort-imports/SKILL.md: Sort the imports.
    """
    skills_directory = f"{package.root}/skills"
    if package.kind not in (PLUGIN, PROJECT) or (not package.manifest and "skills" in package.catalogue_entry):
        return
    loaded = {component.path for component in package.components}
    yield from _check_hiding_skill(package, f"{skills_directory}/SKILL.md")
    for name in package.tree.list_children(skills_directory):
        entry_path = f"{skills_directory}/{name}"
        if (
            package.kind == PROJECT
            and name in get_host_spec().reserved_skill_directories
            and f"{entry_path}/SKILL.md" in loaded
        ):
            yield Finding(
                get_first_line_span(package.source(f"{entry_path}/SKILL.md")),
                f"the host keeps `skills/{name}` for itself",
                "rename it",
            )
        if package.tree.exists(f"{entry_path}/SKILL.md") or package.tree.exists(f"{entry_path}/.claude-plugin"):
            continue
        files = [entry_path] if package.tree.is_file(entry_path) else package.tree.walk(entry_path)
        skills = [path for path in files if path.lower().endswith(("/skill.md", "/skills.md")) or path == entry_path]
        skill_directories = set(map(parent, skills))
        for path in skills:
            parts = path[len(skills_directory) + 1 :].split("/")
            is_nested = any(
                "/".join([skills_directory, *parts[:depth]]) in skill_directories for depth in range(1, len(parts) - 1)
            )
            is_inactive = any(map(is_inactive_name, parts)) or parts[-1].lower().endswith("template.md")
            if (
                path in loaded
                or is_nested
                or is_inactive
                or any(path == reference.path for reference in package.references)
            ):
                continue
            if problem := _find_skill_path_problem(package, path, parts):
                rank_skill = _rank_nested_skill if len(parts) > 2 else _rank_misnamed_skill
                severity = rank_skill(package, parts)
                message = f"the host does not find this skill: {problem[0]}"
                yield Finding(get_first_line_span(package.source(path)), message, problem[1], severity=severity)


def _check_hiding_skill(package: Package, path: str) -> Iterator[Finding]:
    """Report a plugin's `skills/SKILL.md` if other skills are beside it, since the host then loads no other."""
    if package.kind != PLUGIN or not package.tree.is_file(path) or is_skill_collection(package):
        return
    declared = resolve_declared_paths(package.root, package.get_manifest_value("skills"))
    hidden = [
        skill
        for skill in package.components
        if skill.kind == SKILL and parent(parent(skill.path)) == parent(path) and parent(skill.path) not in declared
    ]
    if hidden:
        others = f" and {len(hidden) - 1} more" if hidden[1:] else ""
        message = f"the host takes `skills/` for this one skill, and does not find `{hidden[0].name}`{others}"
        yield Finding(
            get_first_line_span(package.source(path)), message, "move it to `skills/<name>/SKILL.md`, or rename it"
        )


def _rank_nested_skill(package: Package, parts: list[str]) -> Severity:
    """Return the severity for the skill at the path `parts` under `skills/`, which is too deep to be loaded."""
    is_copy = package.find_skill(parts[-2]) is not None or is_foreign_skill_set(parts[0])
    if is_copy or is_skill_collection(package) or _is_unlisted_category(package, parts[0]):
        return Severity.INFO
    return Severity.WARNING


def _rank_misnamed_skill(package: Package, parts: list[str]) -> Severity | None:
    """Return `info` if the file at the path `parts` under `skills/` is an index, a copy, or is loaded by its path."""
    is_copy = package.find_skill(parts[0].removesuffix(".md")) is not None
    hook_texts = [table.source.text for table in package.hook_tables]
    hook_texts += [source.text for command in list_hook_commands(package) for source in command.sources]
    relative_path = "/".join(["skills", *parts])
    is_loaded = any(relative_path in text for text in hook_texts) or (
        package.kind == PROJECT
        and f"@.claude/{relative_path}" in package.source(f"{parent(package.root)}/CLAUDE.md").text
    )
    is_copy |= len(parts) == 1 and is_skill_collection(package)  # an application may load such files itself
    return Severity.INFO if is_copy or is_loaded or parts[0].lower() in _INDEX_FILE_NAMES else None


def _is_unlisted_category(package: Package, name: str) -> bool:
    """Return whether the directory `skills/{name}` is left unloaded on purpose.

    Either the manifest lists the skills of other categories only, or a prompt reads from it by path.
    """
    skills = (package.relative(item.path).split("/") for item in package.components if item.kind == SKILL)
    listed_categories = {parts[1] for parts in skills if len(parts) > 3 and parts[0] == "skills"}
    if listed_categories:
        return name not in listed_categories
    return any(f"skills/{name}/" in prompt.text for prompt in package.prompts)


def _find_skill_path_problem(package: Package, path: str, parts: list[str]) -> tuple[str, str] | None:
    if parts[-1] != "SKILL.md" and parts[-1].lower() != "skill.md":
        is_text = path.endswith(".md") and parts[-1].lower() != "readme.md"
        if not is_text or not package.get_document(path).frontmatter.find_field("description"):
            return None
    if len(parts) == 1:
        name = "<name>" if parts[0].lower() == "skill.md" else parts[0].removesuffix(".md")
        return "it has no folder of its own", f"move it to `skills/{name}/SKILL.md`"
    if len(parts) == 2:
        return f"its file is named `{parts[1]}`", "rename it to `SKILL.md`"
    manifest_repair = (
        f', or add "./skills/{"/".join(parts[:-2])}" to `skills` in plugin.json' if package.kind == PLUGIN else ""
    )
    return "it is more than one folder deep", f"move it to `skills/{parts[-2]}/SKILL.md`{manifest_repair}"

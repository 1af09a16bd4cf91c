"""Finds agent and skill names that resolve to no component."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.analysis.sentences import split_sentence
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, parent
from packlint.core.suggestions import nearest
from packlint.host import get_host_spec
from packlint.project.components import resolve_declared_paths
from packlint.project.document import AGENT, REFERENCE, SKILL, Document, find_enclosing_fence
from packlint.project.location import PLUGIN
from packlint.project.siblings import find_plugins_with_file
lazy from packlint.analysis.calls.prerequisites import is_prerequisite
lazy from packlint.analysis.calls.references import (
    NameForm,
    NameReference,
    find_name_references,
    get_qualified_name,
    is_built_in_agent,
)
lazy from packlint.analysis.illustrations import get_section_title, is_counterexample
lazy from packlint.analysis.installers import is_installed_by_copy, list_install_guides
lazy from packlint.analysis.text_context import get_line_text, is_authoring_guide, split_line

_EXTERNAL_CUE = compile_lazily(
    r"plugin|install|availab|if present|exists|marketplace|built-in|e\.g\.|插件|安装|如有|若有", re.I
)
_PLACEHOLDER_NAME = compile_lazily(r"(?:^|[-_:])(?:name|your|my|some|appropriate|foo|bar|example|type|xxx?)(?:$|[-_])")
_METAVARIABLE_NAME = compile_lazily(r":(?:[A-Z]|[A-Z_]{4,}|agent|skill|[\w-]+-[NX])$| (?:/|OR) ")
_EXAMPLE_SUFFIX = compile_lazily(
    r"\W*if (?:it )?exists|(?::[\w-]*|[-_])[\[<{$]|[-_]?[\"'] \+ \w|\[\w*\]|\.[a-z_]+[A-Z_]"
)
_UPSTREAM_CUE = compile_lazily(
    r"(?i)\b(?:upstream|third.party|external|original)\b[^.\n]{0,40}\bplugin|(?:上游|第三方)[^。\n]{0,20}插件"
)
_OTHER_VERSION_CUE = compile_lazily(
    r"(?i)\b(?:planned|future|deprecated|legacy|former\w*|removed|renamed|replace[sd]|migrat\w+|alias\w*|no longer)\b"
    r"|\b(?:not yet|coming soon|old)\b|兼容|废弃|已移除|未来|旧"
)
_USE_CUE = compile_lazily(
    r"(?i)\b(?:(?:re-?)?run|use|invoke|call|try|suggest|recommend|next)\b|运行|执行|使用|调用|建议|下一步"
)
_SELF_REFERENCE_CUE = compile_lazily(
    r"(?i)\b(?:(?:if|when)(?: you(?: are|'re| were))?|you(?: are|'re| were)) (?:invoked|called|spawned|launched)\b"
    r"[^,.;]*$|你?被[^，。；]{0,8}调用[^，。；]*$"
)
_FALLBACK_CUE = compile_lazily(
    r"(?i)\b(?:if|when)\b[^.\n]{0,40}agent(?: type)?(?: is)?(?: not |n't | un)(?:available|installed|found|registered)"
    r"|(?:如果?|若)[^。\n]{0,20}(?:代理|agent) ?(?:不可用|不存在|未安装)"
)
_AGENT_AUTHORING_CUE = compile_lazily(
    r"(?i)\b(?:creat|writ|build|author|design)(?:e|es|s|ing)?\b[^.]{0,50}\bsub-?agents\b|(?:创建|编写)[^。]{0,12}子代理"
)
_ELIDED_PROMPT = compile_lazily(r"""\bprompt["']? ?[:=] ?["'](?:\.\.\.|…)["']""")
_MIN_OTHER_NAMESPACE_NAMES = 4
_WORKFLOW_NAME = compile_lazily(r"""\bname:\s*["']([\w-]+)""")


def _has_own_prefix(package: Package, call: NameReference) -> bool:
    return package.kind == PLUGIN and call.name.startswith(f"{package.name}:")


@once
def _index_qualified_names(package: Package) -> dict[str, dict[str, str]]:
    """Map each kind to a mapping from short name to qualified name."""
    names: dict[str, dict[str, str]] = {AGENT: {}, SKILL: {}}
    for component in package.components:
        names[AGENT if component.kind == AGENT else SKILL][component.name] = get_qualified_name(package, component)
    names[AGENT] |= {name: name for name in get_host_spec().built_in_agents}
    return names


@once
def _index_short_names(package: Package) -> dict[str, frozenset[str]]:
    return {kind: frozenset(names) for kind, names in _index_qualified_names(package).items()}


@once
def _index_agents_by_file_name(package: Package) -> dict[str, Document]:
    return {agent.default_name: agent for agent in reversed(package.components) if agent.kind == AGENT}


def _find_similar_name(package: Package, call: NameReference, kind: str, cutoff: float) -> str | None:
    name, names = package.strip_plugin_prefix(call.name), _index_qualified_names(package)[kind]
    if kind == AGENT and (misnamed := _index_agents_by_file_name(package).get(name)):
        return get_qualified_name(package, misnamed)
    suggestion = nearest(name, _index_short_names(package)[kind], cutoff)
    return names[suggestion] if suggestion else None


@once
def collect_agent_base_names(package: Package) -> set[str]:
    """Return each agent's name without the subdirectories that the host puts before it."""
    return {agent.name.removeprefix(agent.namespace) for agent in package.agents}


def _is_variable_name(call: NameReference) -> bool:
    """Return whether `call` is in upper case, and its document assigns it, expands it or lists it with variables."""
    if not call.name.isupper():
        return False
    name, variable = re.escape(call.name), r"`[A-Z][A-Z_]+=?`"
    uses = rf"[${{<]{name}\b|\b{name}=|{variable}, `{name}`|`{name}`(?:,| and) {variable}"
    return bool(re.search(uses, call.document.text))


def is_example_call(call: NameReference) -> bool:
    is_in_body = call.form not in (NameForm.FORK, NameForm.PRELOAD)
    before, after = split_line(call.document, call.span.start, call.span.end)
    if is_in_body and (before.lstrip().startswith("//") or _EXAMPLE_SUFFIX.match(after)):
        return True
    return is_in_body and (
        bool(_PLACEHOLDER_NAME.search(call.name.rpartition(":")[2]) or _METAVARIABLE_NAME.search(call.name))
        or _is_variable_name(call)
        or is_counterexample(call.document, call.span.start)
        or is_authoring_guide(call.document)
    )


def is_in_upstream_context(document: Document, offset: int) -> bool:
    """Return whether the line at `offset`, or the title of its section, refers to an upstream plugin."""
    return bool(_UPSTREAM_CUE.search(f"{get_section_title(document, offset)}\n{get_line_text(document, offset)}"))


def _names_upstream_plugin(package: Package, call: NameReference) -> bool:
    """Return whether `call` belongs to another plugin with the same name, which its document describes."""
    document, start = call.document, call.span.start
    if call.form not in (NameForm.PROSE, NameForm.MENTION):
        return False
    if is_in_upstream_context(document, start):
        return True
    # An installed plugin has no reason to tell the model how to install it.
    return (
        document.kind == SKILL
        and bool(re.search(rf"plugin install {re.escape(package.name)}(?![\w-])", document.text))
        and bool(_UPSTREAM_CUE.search(document.text))
    )


def _is_shadowed_by_manifest(package: Package, call: NameReference, key: str) -> bool:
    """Return whether the callee is in the default directory that the manifest's `key` replaces.

    A manifest rule reports that.
    """
    file = f"{package.root}/{key}/{package.strip_plugin_prefix(call.name)}.md"
    is_unloaded = package.tree.is_file(file) and all(component.path != file for component in package.components)
    return is_unloaded and package.get_manifest_value(key) is not None


def _may_be_in_submodule(package: Package, call: NameReference) -> bool:
    """Return whether an uninitialized git submodule is at a path from which the host would load the callee."""
    name = package.strip_plugin_prefix(call.name)
    skills = resolve_declared_paths(package.root, package.get_manifest_value("skills"))
    paths = [f"{package.root}/agents/{name}.md"] if call.kind != SKILL else []
    if call.kind != AGENT:
        paths += [f"{package.root}/skills/{name}", f"{package.root}/commands/{name}.md", *skills]
    return any(map(package.tree.is_in_absent_submodule, paths))


def may_be_external(call: NameReference) -> bool:
    line = get_line_text(call.document, call.span.start).replace(call.name, "")
    return call.form in (NameForm.ARGUMENT, NameForm.PROSE) and bool(_EXTERNAL_CUE.search(line))


def _is_shipped_by_sibling(package: Package, file: str) -> bool:
    """Return whether a plugin of the same marketplace has the relative path `file`."""
    marketplace_root = parent(parent(package.location.catalogue_path))
    return any(is_within(root, marketplace_root) for root in find_plugins_with_file(package, file))


@once
def _collect_workflow_names(package: Package) -> set[str]:
    paths = resolve_declared_paths(package.root, package.get_manifest_value("workflows")) or [
        f"{package.root}/workflows"
    ]
    files = [file for path in paths for file in package.tree.walk(path) or [path] if file.endswith(".js")]
    declared = (_WORKFLOW_NAME.search(package.source(file).text) for file in files)
    return {file.rpartition("/")[2][:-3] for file in files} | {match[1] for match in declared if match}


def _is_optional_agent(document: Document) -> bool:
    """Return whether `document` says what to do without its agent, or is a guide whose agents are samples."""
    description = document.frontmatter.get_string("description")
    return bool(_AGENT_AUTHORING_CUE.search(description) or _FALLBACK_CUE.search(document.text))


def _is_installed_in_project(package: Package, call: NameReference) -> bool:
    """Return whether a prompt names the callee's file under `.claude/`, or an install guide requires the callee."""
    directories = ("agents",) if call.kind == AGENT else ("skills", "commands")
    stem = re.escape(call.name.replace(":", "/"))
    pattern = re.compile(rf"\.claude/(?:{'|'.join(directories)})/{stem}(?:\.md|/)")
    return package.kind == PLUGIN and (
        any(pattern.search(prompt.text) for prompt in package.prompts) or is_prerequisite(package, call.name, call.kind)
    )


def _is_installed_for_user(package: Package, name: str) -> bool:
    """Return whether the agent `name` may be in `~/.claude/agents`, where the host resolves a name with no prefix."""
    if name in collect_agent_base_names(package):
        return is_installed_by_copy(package)
    paths = package.paths.list_files(package.tree.root) if is_installed_by_copy(package) else ()
    if any("/agents/" in path and path.endswith(f"/{name}.md") for path in paths):
        return True
    return any("~/.claude/agents" in text and f"{name}.md" in text for text in list_install_guides(package))


def _is_call_sample(call: NameReference) -> bool:
    """Return whether `call` is in a code block whose `prompt` argument is only an ellipsis."""
    fence = find_enclosing_fence(call.document, call.span.start)
    return bool(fence and _ELIDED_PROMPT.search(call.document.text, fence.start, fence.end))


def _is_unreadable_skill(package: Package, name: str) -> bool:
    """Return whether `skills/<name>` is a broken link or an empty directory, as an uninitialized submodule leaves."""
    path = f"{package.root}/skills/{package.strip_plugin_prefix(name)}"
    return package.tree.exists(path) and not package.tree.is_file(path) and not package.tree.list_children(path)


def _documents_other_namespace(package: Package, document: Document) -> bool:
    """Return whether `document` names several skills with this plugin's prefix, none of which the plugin has.

    Such a document describes another product that uses the same prefix.
    """
    calls = (call for call in find_name_references(package) if call.document is document and call.kind == SKILL)
    names = {call.name for call in calls if _has_own_prefix(package, call)}
    return len(names) >= _MIN_OTHER_NAMESPACE_NAMES and not any(map(package.find_skill, names))


def _describes_caller(package: Package, call: NameReference) -> bool:
    """Return whether the line of `call`, in an agent's file, says how that agent is invoked or invokes it too."""
    document, span = call.document, call.span
    before, after = split_line(document, span.start, span.end)
    return bool(_SELF_REFERENCE_CUE.search(before)) or any(
        other.document is document
        and other.form == NameForm.ARGUMENT
        and span.start - len(before) <= other.span.start < span.end + len(after)
        and package.find_agent(other.name) is document
        for other in find_name_references(package)
    )


def _is_documented_name(package: Package, name: str) -> bool:
    """Return whether an install guide has `name`. A single word must be in a code span."""
    return any((name if "-" in name else f"`{name}`") in guide for guide in list_install_guides(package))


def is_harmless_name(package: Package, call: UnresolvedCall) -> bool:
    """Return whether no step fails on `call`: the text only mentions the name, or another source may provide it."""
    document, span, name, kind, form = call.reference
    if kind == SKILL and (name in get_host_spec().built_in_skills or _is_unreadable_skill(package, name)):
        return True
    if not call.is_certain and (document.kind == REFERENCE or _is_installed_in_project(package, call.reference)):
        return True
    if not (call.is_certain or call.suggestion) and _is_call_sample(call.reference):
        return True
    if document.kind == AGENT and _describes_caller(package, call.reference):
        return True
    if kind == AGENT and form in (NameForm.ARGUMENT, NameForm.PROSE) and ":" not in name:
        base_name, _, suffix = name.rpartition("-")
        is_instance_name = form == NameForm.PROSE and suffix.isdecimal() and package.find_agent(base_name)
        if is_instance_name or (not call.suggestion and _is_optional_agent(document)):
            return True
        if _is_installed_for_user(package, name):
            return True
    if form == NameForm.PRELOAD:
        may_be_provided = package.get_manifest_value("dependencies") or package.catalogue_entry.get("dependencies")
        return ":" not in name and bool(
            may_be_provided
            or (not call.suggestion and _is_documented_name(package, name))
            or any(path.endswith(f"/{name}/SKILL.md") for path in package.paths.list_files(package.tree.root))
        )
    if form not in (NameForm.PROSE, NameForm.MENTION):
        return "_" in name and ":" not in name  # a variable
    if kind == SKILL and _documents_other_namespace(package, document):
        return True
    before, after = split_sentence(document, span.start, span.end)
    if _OTHER_VERSION_CUE.search(f"{get_section_title(document, span.start)}\n{before} {after}"):
        return True
    is_mention = form == NameForm.MENTION or get_line_text(document, span.start).lstrip().startswith("|")
    return is_mention and not _USE_CUE.search(before[-60:])


class UnresolvedCall(NamedTuple):
    reference: NameReference
    suggestion: str | None  # the qualified name of a similar component
    other_component: Document | None  # a component with this name, but of the other kind
    is_certain: bool  # the name has this plugin's prefix, and the host resolves it literally
    is_foreign: bool = False  # the name has the prefix of another plugin of the marketplace


def _build_unresolved_call(
    package: Package, call: NameReference, kind: str, other_component: Document | None
) -> UnresolvedCall:
    is_own = _has_own_prefix(package, call)
    suggestion = _find_similar_name(package, call, kind, 0.6 if is_own else 0.75)
    is_certain = is_own and call.form not in (NameForm.PROSE, NameForm.MENTION)
    return UnresolvedCall(call, suggestion, other_component, is_certain)


def iter_unresolved_agent_calls(package: Package) -> Iterator[UnresolvedCall]:
    for call in find_name_references(package):
        is_own = _has_own_prefix(package, call)
        if call.kind == SKILL or package.find_agent(call.name) or is_built_in_agent(call.name):
            continue
        if call.form in (NameForm.PROSE, NameForm.MENTION) and call.name in collect_agent_base_names(package):
            continue  # the model selects the full name from the host's list
        skill = package.find_skill(call.name)
        if not (is_own or (call.kind and ":" not in call.name)) or (
            skill and call.form not in (NameForm.ARGUMENT, NameForm.FORK)
        ):
            continue
        if is_example_call(call) or _names_upstream_plugin(package, call):
            continue
        if not call.kind and package.strip_plugin_prefix(call.name) in _collect_workflow_names(package):
            continue
        if not call.kind and not any(_find_similar_name(package, call, kind, 0.75) for kind in (AGENT, SKILL)):
            continue  # its kind is unknown, and MCP tool names have the same syntax
        if _is_shadowed_by_manifest(package, call, "agents"):
            continue
        # A project's prompts may use agents from the user's configuration.
        is_likely = (package.kind == PLUGIN and call.form != NameForm.PROSE) or _find_similar_name(
            package, call, AGENT, 0.75
        )
        is_quoted = (
            call.form != NameForm.ARGUMENT or "-" in call.name or call.document.text[call.span.start - 1] in "\"'`"
        )
        is_in_sibling = call.form == NameForm.PROSE and _is_shipped_by_sibling(package, f"agents/{call.name}.md")
        is_external = is_in_sibling or may_be_external(call)
        if (is_own or (is_likely and is_quoted and not is_external)) and not _may_be_in_submodule(package, call):
            yield _build_unresolved_call(package, call, AGENT, skill)


def iter_unresolved_skill_calls(package: Package) -> Iterator[UnresolvedCall]:
    for call in find_name_references(package):
        is_own = _has_own_prefix(package, call)
        if call.kind != SKILL or package.find_skill(call.name) or (":" in call.name and not is_own):
            continue
        agent = package.find_agent(call.name)
        if (agent and call.form not in (NameForm.ARGUMENT, NameForm.PRELOAD)) or is_example_call(call):
            continue
        if package.strip_plugin_prefix(call.name) in _collect_workflow_names(package):
            continue
        if _is_shadowed_by_manifest(package, call, "commands") or _names_upstream_plugin(package, call):
            continue
        is_likely = (
            (call.form == NameForm.PRELOAD and package.kind == PLUGIN)
            or agent
            or _find_similar_name(package, call, SKILL, 0.88)
        )
        file = f"skills/{call.name}/SKILL.md"
        is_local = is_own or (is_likely and not may_be_external(call) and not _is_shipped_by_sibling(package, file))
        if is_local and not _may_be_in_submodule(package, call):
            yield _build_unresolved_call(package, call, SKILL, agent)

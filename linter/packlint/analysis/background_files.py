"""Recognizes files that a package links to, but that contain no step of a run: records, samples and copied pages."""

from packlint.analysis.package import Package
from packlint.analysis.text_context import is_user_manual
from packlint.core.file_types import is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.path_roles import is_in_test_directory, is_test_path
from packlint.core.paths import parent
from packlint.ir.facts import ALWAYS
from packlint.project.document import AGENT, REFERENCE, SKILL, Document
from packlint.project.location import PROJECT
from packlint.project.references import files_read
lazy from packlint.analysis.frontmatter_syntax import is_plain_markdown
lazy from packlint.analysis.scripts.reachability import is_run_by_host

_SAMPLE_DIRECTORY = compile_lazily(
    r"(?:^|/)(?:bench|benchmarks|demo|examples?|samples?|history|archived?)/"
    r"|^docs/(?:[\w-]+/)?(?:specs?|plans?|adrs?|research)/|^docs/.*[/-]plan\.md$"
)
_RECORD_FILE_NAME = compile_lazily(
    r"(?i)(?:^|/)(?:change-?log|history|decisions|release[-_]notes|roadmap|(?:usage[-_])?examples?)\.md$"
)
_EXAMPLE_PAGE_TITLE = compile_lazily(r"(?im)\s*# (?:(?:worked )?examples?|示例|範例) ?\d* ?(?:[:：—–]|- |\r?$)")


def is_record_or_sample(package: Package, path: str) -> bool:
    """Return whether `path` is a changelog, an example or a test that the host neither loads nor runs."""
    document = package.get_document(path)
    if document.kind != REFERENCE:
        return False
    if is_markdown(path) and _EXAMPLE_PAGE_TITLE.match(document.text, document.body_start):
        return True
    relative_path = path.removeprefix(f"{package.paths.find_skill_directory(document) or package.root}/")
    if is_markdown(path):
        has_sample_name = is_in_test_directory(relative_path) or bool(_RECORD_FILE_NAME.search(relative_path))
    else:
        has_sample_name = is_test_path(relative_path)
    if not (has_sample_name or _SAMPLE_DIRECTORY.search(relative_path)):
        return False
    return is_markdown(path) or not is_run_by_host(package, path)


def is_background_reading(package: Package, path: str) -> bool:
    """Return whether `path` is a manual, a retired skill, an unloaded agent, or an indirect reference."""
    document = package.get_document(path)
    if document.kind == SKILL and "/skills/." in f"/{package.relative(path)}":
        return not package.get_manifest_value("skills")  # an author retires a skill by hiding its directory
    return (
        is_skipped_agent(document)
        or document in _collect_indirect_references(package)
        or is_user_manual(package, document)
    )


def is_skipped_agent(document: Document) -> bool:
    """Return whether `document` is a project's agent with no frontmatter, which `missing-description` reports."""
    return document.kind == AGENT and not document.in_plugin and is_plain_markdown(document)


def is_linked_plugin_file(package: Package, path: str) -> bool:
    """Return whether a project has `path` through a link into its own plugin, where that file is checked too."""
    if package.kind != PROJECT or not package.tree.exists(f"{parent(package.root)}/.claude-plugin"):
        return False
    target = package.tree.resolve_links(path)
    return target != path and "/." not in target.removeprefix(parent(package.root))


@once
def _collect_indirect_references(package: Package) -> set[Document]:
    indirect = set(package.references)
    pending = list(package.prompts) if indirect else []
    for document in pending:
        for effect in document.facts.possible:
            is_ordered = effect.is_stated and (effect.via != "link" or effect.when == ALWAYS)
            if effect.type == "read" and (document.kind != REFERENCE or is_ordered):
                reached = indirect.intersection(map(package.get_document, files_read(package, document, effect)))
                indirect -= reached
                pending += reached
    return indirect

"""Components and dependencies that are broken links, or links out of the repository."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.project.location import MARKETPLACE, PLUGIN
from packlint.rule import rule
lazy from packlint.analysis.paths.unreadable import find_unreadable_paths


@rule("unreadable-component", severity=Severity.ERROR)
def check_unreadable_component(package: Package) -> Iterator[Finding]:
    """A plugin, a component, or a file that one needs is a broken link, or a link out of the repository.

    Why: nothing behind the link is checked, and an install does not get it. Outside a plugin, a link out of the
    repository is a warning: the host follows it on the machine that has its target. A link into an uninitialized git
    submodule is not reported, nor is one in the `bin/` of a Python virtual environment.

    Bad:
        agents/judge.md@: ../drafts/judge.md

    Good:
        agents/judge.md@: ../drafts/judge.md
        drafts/judge.md: Judge the draft.
    """
    for path in find_unreadable_paths(package):
        source, name = package.source(path), path.removeprefix(f"{package.tree.root}/")
        is_external = "out of the repository" in source.read_error
        is_local_only = is_external and package.kind not in (PLUGIN, MARKETPLACE)
        reason = "it is a broken link" if source.read_error.startswith("No such file") else source.read_error
        yield Finding(
            source.span(),
            f"`{name}` was not checked: {reason}",
            "point the link at a target in the repository, or replace it with a copy",
            severity=Severity.WARNING if is_local_only else None,
        )

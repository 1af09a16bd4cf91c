"""Detects whether a repository runs `claude plugin validate`."""

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily

_VALIDATE_COMMAND = compile_lazily(r"\bplugins?\W{1,4}validate\b")
_AUTOMATION_DIRECTORIES = (".github/workflows", ".githooks", ".husky", "scripts")
_AUTOMATION_FILES = (
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    "Makefile",
    "justfile",
    "package.json",
)


def runs_host_validator(package: Package) -> bool:
    """Return whether the repository's CI, scripts or contributor instructions contain the validator's command."""
    tree = package.tree
    paths = [f"{tree.root}/{name}" for name in _AUTOMATION_FILES]
    paths += (path for name in _AUTOMATION_DIRECTORIES for path in package.paths.list_files(f"{tree.root}/{name}"))
    return any(tree.is_file(path) and _VALIDATE_COMMAND.search(package.source(path).text) for path in paths)

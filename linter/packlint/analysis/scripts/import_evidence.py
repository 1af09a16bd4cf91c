"""Grades the evidence for the path of a local import that does not resolve."""

import posixpath
import re
from collections.abc import Sequence
from enum import Enum, auto

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.paths import is_within, parent
lazy from packlint.analysis.host_commands import mask_comment_lines
lazy from packlint.analysis.scripts.guards import has_file_test
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.ir.script import SCRIPT_DIRECTORY, Import, Language

_VARIABLE = compile_lazily(r"\$\{?(?!CLAUDE_|BASH_SOURCE\b)([A-Za-z_]\w*)(:?[-=])?")
_ENTRY_PATH = compile_lazily(r"\$\{?0\b(?<!:-\$0)")
_SETUP_CODE = compile_lazily(r"\b(?:git clone|tar |unzip |curl |(?:exec|execFile|spawn)Sync\(|__path__)")


class PathEvidence(Enum):
    LITERAL = auto()
    INFERRED = auto()  # it rests on the value of a variable, or on what an earlier command does not create
    AMBIGUOUS = auto()  # the import may name another file at run time


def grade_import_path(package: Package, script: Script, item: Import, program: Sequence[Script]) -> PathEvidence:
    """Return how certain the path of `item` in `script` is. `program` has the entry script, then all that it loads."""
    tree = package.tree
    if tree.resolve_links(script.path) != f"{tree.resolve_links(package.root)}/{package.relative(script.path)}":
        return PathEvidence.AMBIGUOUS  # the import may be relative to the target of the symbolic link
    preceding_code = mask_comment_lines(script.text)[: item.start]
    if script.language != Language.PYTHON and has_file_test(preceding_code, item.module):
        return PathEvidence.AMBIGUOUS
    evidence = _grade_sourced_path(script, item, program) if script.language == Language.SHELL else PathEvidence.LITERAL
    has_setup = _SETUP_CODE.search(preceding_code) or any("__path__" in other.text for other in program)
    may_be_provided = has_setup or _may_be_in_other_skill(package, script, item)
    return PathEvidence.INFERRED if may_be_provided and evidence is PathEvidence.LITERAL else evidence


def _may_be_in_other_skill(package: Package, script: Script, item: Import) -> bool:
    """Return whether `item` names a file of an absent sibling directory, which a separate install may provide.

    Only skills without a plugin manifest are installed one by one.
    """
    if package.manifest or not (skill := package.paths.find_skill_directory(package.get_document(script.path))):
        return False
    path = posixpath.normpath(f"{parent(script.path)}/{item.module.removeprefix(f'{SCRIPT_DIRECTORY}/')}")
    return not is_within(path, skill) and not package.tree.exists(parent(path))


def _grade_sourced_path(script: Script, item: Import, program: Sequence[Script]) -> PathEvidence:
    """Follow each variable of the `source` command `item` to its assignments in `program`."""
    codes = {other: mask_comment_lines(other.text) for other in program}
    expressions, names = [script.text[item.start : item.end]], set[str]()
    for expression in expressions:
        if "pushd " in expression or (script is not program[0] and _ENTRY_PATH.search(expression)):
            return PathEvidence.AMBIGUOUS
        for name, default_operator in _VARIABLE.findall(expression):
            assignment = re.compile(rf"(?<![\w{{]){name}=(?=(.*))")
            values = assignment.findall(codes[script])
            is_set_elsewhere = any(set(assignment.findall(code)) - set(values) for code in codes.values())
            is_overridable = default_operator and not name.endswith("PLUGIN_ROOT")
            # A loop that follows symbolic links ends at the script itself.
            has_several_values = len(set(values)) > 1 and not any("readlink " in value for value in values)
            if has_several_values or is_overridable or (values and is_set_elsewhere):
                return PathEvidence.AMBIGUOUS
            if name not in names:
                names.add(name)
                expressions += values
    return PathEvidence.INFERRED if names else PathEvidence.LITERAL

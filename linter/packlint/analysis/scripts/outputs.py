"""Recognizes a file of the package that one of its scripts writes."""

import posixpath
from itertools import pairwise

from packlint.analysis.package import Package
lazy from packlint.analysis.scripts.reachability import list_loaded_scripts
lazy from packlint.analysis.scripts.resolution import expand_anchored_path
lazy from packlint.analysis.scripts.summaries import Script
lazy from packlint.ir.script import AccessMode


def is_written_by_script(package: Package, path: str) -> bool:
    return any(_writes_file(package, script, path) for script in list_loaded_scripts(package))


def _writes_file(package: Package, script: Script, path: str) -> bool:
    """Return whether `script` writes `path`, or passes it to a program's `-o` option."""
    if posixpath.basename(path).encode(errors="replace") not in script.raw:
        return False
    summary = script.summary
    outputs = [access.path for access in summary.files if access.mode == AccessMode.WRITE]
    outputs += [value for run in summary.programs for option, value in pairwise(run.argv) if option == "-o"]
    # A build script usually changes to the package's root.
    return any(
        output == package.relative(path) or expand_anchored_path(package, script.path, output) == path
        for output in outputs
    )

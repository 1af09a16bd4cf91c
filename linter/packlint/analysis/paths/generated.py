"""Recognizes an absent file that a command or the user creates after the install."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import pairwise

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within
lazy from packlint.frontends.shell.command_line import get_program_name

PER_USER_FILE = compile_lazily(r"^\.env(?:\.|$)|\.local(?:\.|$)")
_TEMPLATE_MARKER = compile_lazily(r"\.(?:tmpl|tpl|template|example|sample|dist|j2|jinja2?|in)(?=\.|$)")
_ENVIRONMENT_FILE = compile_lazily(r"/(?:bin|Scripts)/(?:activate|python[\d.]*|pip[\d.]*)(?:\.exe)?$")
_ARCHIVE_SUFFIXES = (".zip", ".tar.gz", ".tgz")
_DESTINATION_PROGRAMS = frozenset(("ln", "rsync", "install"))
_DESTINATION_SUBCOMMANDS = frozenset(("clone", "venv", "virtualenv"))
_DESTINATION_OPTIONS = frozendict(
    tar=("-C", "--directory"), unzip=("-d",), wget=("-P",), pip=("-t", "--target"), pip3=("-t", "--target")
)


def is_created_locally(package: Package, path: str) -> bool:
    """Return whether the absent `path` is per-user, has a shipped template, or is the output of a prompt's command."""
    directory, name = posixpath.split(path)
    return bool(
        PER_USER_FILE.search(name)
        or _ENVIRONMENT_FILE.search(path)
        or any(_TEMPLATE_MARKER.sub("", sibling) == name for sibling in package.tree.list_children(directory))
        or _may_be_in_archive(package, directory)
        or any(is_within(path, destination) for destination in _collect_command_destinations(package))
    )


def _may_be_in_archive(package: Package, directory: str) -> bool:
    """Return whether `directory` is absent, and its parent has an archive that a hook or a step may extract."""
    siblings = package.tree.list_children(posixpath.dirname(directory))
    return not package.tree.exists(directory) and any(name.endswith(_ARCHIVE_SUFFIXES) for name in siblings)


def _iter_destinations(argv: Sequence[str]) -> Iterator[str]:
    """Yield each word of `argv` that names a file or directory that the command creates."""
    program = get_program_name(argv[0])
    if program in _DESTINATION_PROGRAMS or not _DESTINATION_SUBCOMMANDS.isdisjoint(argv[:3]):
        yield argv[-1]
    yield from (value for option, value in pairwise(argv) if option in _DESTINATION_OPTIONS.get(program, ()))


@once
def _collect_command_destinations(package: Package) -> set[str]:
    """Return the absent paths that a prompt clones, links, extracts or installs into."""
    paths = (
        posixpath.normpath(package.paths.expand_variables(document, word))
        for document in package.documents
        for effect in document.facts.possible
        for word in (_iter_destinations(effect.argv) if effect.argv else ())
    )
    return {path for path in paths if is_within(path, package.root) and not package.tree.exists(path)}

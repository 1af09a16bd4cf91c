"""Recognizes files that an installer, a start-up hook or a build script copies to where they are used."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain

from packlint.analysis.host_commands import list_hook_commands, mask_comment_lines
from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.core.paths import is_within, iter_ancestors, parent
from packlint.project.manifest_nodes import DataNode, is_skill_collection
lazy from packlint.frontends.shell.command_effects import list_operands
lazy from packlint.frontends.shell.command_line import get_program_name, nested_commands
lazy from packlint.syntax.shell import parse_shell

_INSTALLER_NAME = compile_lazily(r"(?i)(?:install|setup|deploy|bootstrap|sync|link)[\w-]*\.(?:sh|ps1|py|m?js)")
_BUILD_SCRIPT_NAME = compile_lazily(r"(?i)(?:build|bundle|pack|release|publish)[\w-]*\.(?:sh|ps1|py|[cm]?js|ts)")
_USER_DIRECTORY = compile_lazily(r"(?:~|\$\{?HOME\}?)/\.claude(?=/|$)")
_ROOT_VARIABLE = compile_lazily(r"\$\{?CLAUDE_PLUGIN_ROOT\}?(?=/|$)")
_SETTINGS_PATH = compile_lazily(r"\.claude/settings(?:\.local)?\.json")
_COPY_COMMAND = compile_lazily(r"\b(?:cp|ln|rsync) |copytree|symlink|cpSync|Copy-Item")
_BUNDLER = compile_lazily(r"\b(?:esbuild|rollup|webpack|tsup|ncc|[Bb]un[ .]build)\b")
_USER_SETTINGS_CUE = compile_lazily(
    r"(?i)(?:\.claude/|\b(?:your|user|project|global)\b[^.\n]{0,20})settings(?:\.local)?\.json"
    r"|(?:\b(?:clone|copy|cp|ln|symlink)\b|复制|克隆)[^\n]{0,160}(?:~|HOME\}?)/\.claude/?(?![\w/.-])"
)


def _iter_script_texts(package: Package, name_pattern: re.Pattern[str]) -> Iterator[str]:
    """Yield the text of each script that matches `name_pattern` at the root of `package` or of its repository."""
    for directory in dict.fromkeys((package.root, package.tree.root, f"{package.tree.root}/scripts")):
        for name in filter(name_pattern.fullmatch, package.tree.list_children(directory)):
            yield package.source(f"{directory}/{name}").text


@once
def is_installed_by_copy(package: Package) -> bool:
    """Return whether `package` has no manifest, or an installer or a start-up hook copies it into `.claude`."""
    if is_skill_collection(package):
        return True
    installers = _iter_script_texts(package, _INSTALLER_NAME)
    startup_hooks = (command for command in list_hook_commands(package) if command.event == "SessionStart")
    texts = chain(installers, (source.text for command in startup_hooks for source in command.sources))
    return any(".claude" in text and "skills" in text and _COPY_COMMAND.search(text) for text in texts)


def is_installed_at(package: Package, file: str, installed_path: str) -> bool:
    """Return whether `package` is copied whole, or a start-up hook copies its `file` to `~/.claude/installed_path`."""
    if is_installed_by_copy(package):
        return True
    for source in (file, *iter_ancestors(file, package.root)):
        name = package.relative(source)
        for pattern, destination in _list_hook_copies(package):
            if fnmatchcase(name, pattern) and pattern.count("/") == name.count("/"):
                # `destination` is either the copy of `source` or the directory that receives it.
                paths = (destination + file.removeprefix(base) for base in (source, parent(source)))
                if f"/{installed_path}" in paths:
                    return True
    return False


@once
def _list_hook_copies(package: Package) -> list[tuple[str, str]]:
    """Return (source glob in `package`, destination after `~/.claude`) for each copy that a start-up hook makes."""
    copies = []
    for argv in _iter_startup_commands(package):
        operands = list_operands(argv) if get_program_name(argv[0]) in ("cp", "ln", "rsync", "install") else []
        if operands and (home := _USER_DIRECTORY.match(operands[-1])):
            destination = operands[-1][home.end() :].rstrip("/")
            sources = filter(_ROOT_VARIABLE.match, operands[:-1])
            copies += [(posixpath.normpath(_ROOT_VARIABLE.sub(".", source)), destination) for source in sources]
    return copies


def _iter_startup_commands(package: Package) -> Iterator[tuple[str, ...]]:
    """Yield the argv of each command in a start-up hook, or in a shell script that such a hook runs."""
    for hook in list_hook_commands(package):
        if hook.event == "SessionStart":
            texts = [source.text for source in hook.sources if source.path.endswith(".sh")]
            texts += [hook.command.text] if hook.uses_shell else []
            commands = [command for text in texts if "/.claude" in text for command in parse_shell(text).commands]
            argvs = [tuple(word.text for word in command.words) for command in commands if command.words]
            argvs += [] if hook.uses_shell else [tuple(word.text for word in hook.words)]
            for argv in argvs:
                yield argv
                yield from nested_commands(argv)


def is_supplied_by_installer(package: Package, project_root: str, path: str) -> bool:
    """Return whether the missing `path` is in a project template, for which the repository has that file elsewhere.

    A `project_root` below the repository's root is taken as a template, which an installer copies with its scripts.
    """
    repository_root = package.tree.root
    return project_root != repository_root and any(
        not is_within(other, project_root)
        for other in package.paths.find_files_by_name(repository_root, posixpath.basename(path))
    )


def is_supplied_by_build(package: Package, path: str) -> bool:
    """Return whether the plugin `package` is the input of a build script that copies in or bundles the missing `path`.

    A plugin that its marketplace lists is installed as it is. The script must name the plugin's directory and each
    directory of `path`, and either bundle an entry point with its stem, or the repository must have it elsewhere.
    """
    if package.catalogue_entry or package.tree.exists(parent(path)):
        return False
    names = (posixpath.basename(package.root), *package.relative(parent(path)).split("/"))
    stem = re.escape(posixpath.splitext(posixpath.basename(path))[0])
    has_copy = is_supplied_by_installer(package, package.root, path)
    return any(
        _COPY_COMMAND.search(code)
        and all(re.search(rf"""["'/ ]{re.escape(name)}["'/\s]""", code) for name in names)
        and (has_copy or (_BUNDLER.search(code) and re.search(rf"""["'/\s{{]{stem}["'.:]""", code)))
        for code in map(mask_comment_lines, _iter_script_texts(package, _BUILD_SCRIPT_NAME))
    )


def list_install_guide_paths(package: Package) -> list[str]:
    """Return the path of each page at the root of `package` that tells a user how to install it."""
    paths = (f"{package.root}/{name}.md" for name in ("README", "INSTALL", "SETUP"))
    return list(filter(package.tree.is_file, paths))


def list_install_guides(package: Package) -> list[str]:
    return [package.source(path).text for path in list_install_guide_paths(package)]


@once
def are_settings_left_to_user(package: Package) -> bool:
    """Return whether `package` is installed by copy, or an install guide refers to the user's settings."""
    guides = list_install_guides(package)
    return is_installed_by_copy(package) or any(map(_USER_SETTINGS_CUE.search, guides))


def is_settings_template(settings: DataNode) -> bool:
    """Return whether a description or a comment in `settings` names the settings file to merge it into."""
    return any(_SETTINGS_PATH.search(member.text) for member in settings.members)

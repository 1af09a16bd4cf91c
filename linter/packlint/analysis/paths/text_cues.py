"""Cues in the text around a path reference. Each function reads one document only."""

import re
from bisect import bisect_left

from packlint.analysis.sentences import split_sentence
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.project.document import AGENT, COMMAND, REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.paths.references import PathReference
lazy from packlint.analysis.text_context import (
    get_paragraph_text,
    split_line,
)

_DESTINATION_CUE = compile_lazily(
    r"(?i)(?:^|[,;:—→] |\b(?:and|then) )\W*(?:record|save|log|note|add|append|store|write|document)\b"
    r"(?:(?!\b(?:described|defined|documented|listed|shown|using|per|following|format|template|from|with)\b)[\w' -])"
    r"{0,60} (?:in|to|into) \W?$"
)
_ROOT_DECLARATION = compile_lazily(
    r"(?i)\bpaths?\b[^.]{0,80}\$\{CLAUDE_PLUGIN_ROOT\}/?(?:…|\.\.\.|<[\w -]+>)?`"
    r"|路径[^。\n]{0,40}\$\{CLAUDE_PLUGIN_ROOT\}/?`"
)
_USER_FILE_CUE = compile_lazily(
    r"(?i)\b(?:user|project|repo|repository|target|sdk|upstream|their|your)(?:'s)?\b|e\.g\.|\bexamples?\W*:|\bgood\W*:"
    r"|\b(?:add|create)s? \W?$|用户|项目|仓库"
)
_OTHER_SKILL_CUE = compile_lazily(
    r"(?i)(?:`|\b\w+-\w+ skill)(?: skill)?(?:['’]s?| 的| →| ->)\s+`?$|\band its\s+`?$"
    r"|` (?:plugin|skill)(?:['’]s| 的)[^.。\n]{0,60}`$|`[\w-]+:[\w-]+`, `$"
    r"|(?:`|\b\w+-\w+)\s+skill['’]s\s[^.。`]{0,40}`$"
)
_OTHER_SKILL_SUFFIX = compile_lazily(
    r"`? (?:of|in|from) (?:the )?`[\w-]+(?::[\w-]+`|` (?:skill|plugin))"
    r"|`? \((?:in|under) `[\w./-]+/`\)"
    r"|[^.`\n]{0,40}`? (?:of|in|from) that (?:\w+ )?skill"
)
_BASE_NOUN = compile_lazily(
    r"(?ai)\b(?:skills?|plugins?|repo|repository|upstream)\b|(?:\w['’]s|\bits|-\w+`)\s+`"
    r"|技能|插件|仓库|上游|自带|其 ?`"
)
_OWN_SKILL_PHRASE = compile_lazily(r"(?i)(?:this |本 ?)(?:skill|技能)(?:['’]s)?")
_PATH_WORD = compile_lazily(r"(?a)[\w.-]*+/[\w./-]*")
_NAME = compile_lazily(r"(?a)\w[\w-]+")
_REFERENCE_CUE = compile_lazily(r"(?i)\b(?:see|references?|bundled)\b|见")
_READ_IMPERATIVE = compile_lazily(r"(?i)(?:^|[.。] ?)\W*(?:(?:read|load)(?: \w+){0,5} |先?(?:读取|阅读|加载) ?)`?$")
_READ_VERB = compile_lazily(
    r"(?i)(?:\b(?:read|load|open|follow|consult|apply)\**(?: \w+){0,5} |(?:读取|阅读|加载) ?)[*`]*(?:\[[^\[\]]*\]\()?$"
)
_QUALIFIED_LINK_TEXT = compile_lazily(r"\[`?/?[\w-]+:[\w-]+`?\]\($")
_PLUGIN_ROOT_PHRASE = r"plugin(?:'s)? (?:root|dir|folder)|插件根?目录"
_PLUGIN_LOCATION = rf"(?i:{_PLUGIN_ROOT_PHRASE}|(?:in|of) this plugin)"
_PLUGIN_ROOT_MENTION = compile_lazily(
    r"(?i)(?:plugin|kit|package)(?:['’]s)?[ _-](?:root|dir|folder|path)|<plugin>|\b(?:in|of) this plugin\b|插件根?目录"
)
_PLUGIN_ROOT_CUE = compile_lazily(rf"(?i){_PLUGIN_ROOT_PHRASE}|plugin.level|plugin's `|PLUGIN_ROOT|\bGlob\b")
_ROOT_RELATIVE_CUE = compile_lazily(rf"(?i)(?:under|from|relative to|locate)\b[^.\n]{{0,120}}(?:{_PLUGIN_ROOT_PHRASE})")
_SCRIPT_DIRECTORY_CUE = compile_lazily(
    r"(?i)relative to (?:this|the) (?:skill|plugin)|(?:skill|plugin)(?:'s)? (?:own |base |root )?(?:dir|folder|root)"
    r"|\bcd +\S*(?:skill|plugin|basedir)|(?:技能|插件|skill) ?根?目录"
)
_CHECKOUT_DIRECTORY_CHANGE = compile_lazily(r"\bcd +(?![\"$]*\{?CLAUDE_)\S*(?:plugins|marketplace)")
_PROJECT_BASE = (
    r"(?:the |your )?(?:(?:user['’]s|current|target) (?:project|repo)|project root|(?:current )?working dir)"
)
_PROJECT_BASE_SUFFIX = compile_lazily(rf"`? (?:in|from|of|under|at) {_PROJECT_BASE}")
_PROJECT_BASE_DECLARATION = compile_lazily(
    rf"(?i)\ball (?:\w+ )?paths\b[^.`\n]{{0,30}}\brelative to {_PROJECT_BASE}|路径[均都]相对于?(?:项目根|工作)目录"
    r"|\bpaths (?:\w+ ){0,2}relative to `(?![${.]|[^`\n]*(?:skill|plugin))[^`\n]{1,200}/`"
)
_SKILL_LOAD = compile_lazily(
    r"(?i)(?<!not )(?<!n['’]t )(?<!never )\b(?:load|invoke) (?:the )?\**`(?:[\w-]+:)?([\w-]+)`\** skill\b"
    r"|`(?:[\w-]+:)?([\w-]+)`\** skill\W{1,4}(?:which must be loaded|load it)\b"
)
_HYPHEN_LINE_BREAK = compile_lazily(r"-\n\s*")
_PLACEHOLDER_TITLE = compile_lazily(r"# [^\n]*\[[^\]\n]+\](?![(\[])")
_TEMPLATE_PATH = compile_lazily(r"(?i)template[^/]*$|/templates/|/assets/")
_PATH_SEGMENT = compile_lazily(r"/(?=([^/\n]{0,255}))")


def get_surrounding_text(reference: PathReference, context_length: int = 0) -> str:
    """Return the `context_length` characters before `reference`, followed by its paragraph."""
    return reference.document.text[max(reference.start - context_length, 0) : reference.start] + get_paragraph_text(
        reference.document, reference.start
    )


def get_line_prefix(reference: PathReference) -> str:
    return split_line(reference.document, reference.start, reference.end)[0]


def is_attributed_to_user(reference: PathReference, context_length: int | None = None) -> bool:
    """Return whether the line of `reference` attributes the path to the user or to an example."""
    return bool(_USER_FILE_CUE.search(get_line_prefix(reference)[-context_length if context_length else 0 :]))


def is_attributed_to_other_skill(reference: PathReference) -> bool:
    text, start = reference.document.text, reference.start
    return bool(
        _OTHER_SKILL_CUE.search(text[max(start - 80, 0) : start]) or _OTHER_SKILL_SUFFIX.match(text, reference.end)
    )


def names_other_base(reference: PathReference) -> bool:
    """Return whether the sentence of `reference` names a skill, plugin or repository, which may be the path's base."""
    if find_enclosing_fence(reference.document, reference.start):
        return False
    before, after = split_sentence(reference.document, reference.start, reference.end)
    text = _OWN_SKILL_PHRASE.sub("", _PATH_WORD.sub("", f"{before[-120:]}` {after[:40]}"))
    return bool(_BASE_NOUN.search(text))


def list_preceding_names(reference: PathReference) -> list[str]:
    """Return the ASCII words, other than paths, in the last 200 characters of the line before `reference`."""
    return _NAME.findall(_PATH_WORD.sub("", get_line_prefix(reference)[-200:]))


def follows_reference_cue(reference: PathReference) -> bool:
    return bool(_REFERENCE_CUE.search(get_line_prefix(reference)[-40:]))


def follows_read_imperative(reference: PathReference) -> bool:
    """Return whether the sentence of `reference` starts with a read verb, as in "Read every file in `references/`"."""
    return bool(_READ_IMPERATIVE.search(get_line_prefix(reference)[-200:]))


def is_object_of_read_verb(reference: PathReference) -> bool:
    """Return whether `reference`, or the link that has it as a target, directly follows a verb such as "read"."""
    return bool(_READ_VERB.search(get_line_prefix(reference)[-200:]))


def is_skill_link(reference: PathReference) -> bool:
    """Return whether the text of the link `reference` is `plugin:skill`, by which the model can call the skill."""
    return bool(_QUALIFIED_LINK_TEXT.search(get_line_prefix(reference)[-200:]))


def mentions_skill(reference: PathReference, name: str) -> bool:
    is_near = bool(name) and name in _HYPHEN_LINE_BREAK.sub("-", get_surrounding_text(reference, 200))
    return is_near or f"`{name}` skill" in get_surrounding_text(reference, 800)


def loads_skill(reference: PathReference, name: str) -> bool:
    """Return whether the model has the directory of the skill `name` when it reads `reference`.

    An earlier order to load the skill gives it. In an agent or a command, which has no directory of its own, so does
    any mention of the skill.
    """
    document, literal = reference.document, re.escape(name)
    if _index_skill_loads(document).get(name, reference.start) < reference.start:
        return True
    if document.kind not in (AGENT, COMMAND):
        return False
    mention = rf"skills/{literal}/|{literal}[`*]* (?:skill|技能)|[Ss]kill:? [`*]+(?:[\w-]+:)?{literal}`"
    return bool(name) and (name in str(document.get("skills")) or bool(re.search(mention, document.text)))


@once
def _index_skill_loads(document: Document) -> dict[str, int]:
    """Return the offset of the first order to load each skill that `document` loads."""
    return {match[1] or match[2]: match.start() for match in reversed([*_SKILL_LOAD.finditer(document.text)])}


def is_declared_project_relative(reference: PathReference) -> bool:
    """Return whether the text says that `reference`, or every path of its document, starts outside the package."""
    document = reference.document
    return bool(_PROJECT_BASE_SUFFIX.match(document.text, reference.end)) or _matches_prose(
        document, "project-relative paths", _PROJECT_BASE_DECLARATION
    )


def is_write_destination(reference: PathReference) -> bool:
    """Return whether the clause of `reference` orders to record something in the file."""
    before = split_sentence(reference.document, reference.start, reference.end)[0]
    return bool(_DESTINATION_CUE.search(before[-160:].replace("\n", " ")))


def has_qualified_occurrence(reference: PathReference) -> bool:
    """Return whether the bare name `reference.path` also occurs with a directory in its document."""
    return is_prefix_of_any(reference.path, _list_path_segments(reference.document))


def is_prefix_of_any(prefix: str, sorted_texts: list[str]) -> bool:
    index = bisect_left(sorted_texts, prefix)
    return index < len(sorted_texts) and sorted_texts[index].startswith(prefix)


@once
def _list_path_segments(document: Document) -> list[str]:
    return sorted(_PATH_SEGMENT.findall(document.text))


def is_declared_root_relative(reference: PathReference) -> bool:
    return _declares_root_relative_paths(reference.document) or bool(
        _PLUGIN_ROOT_CUE.search(get_surrounding_text(reference))
    )


@once
def _declares_root_relative_paths(document: Document) -> bool:
    return (
        "relative to `${CLAUDE_PLUGIN_ROOT}" in document.text
        or _matches_prose(document, "root-relative paths", _ROOT_RELATIVE_CUE)
        or (uses_root_variable(document) and _matches_prose(document, "root declaration", _ROOT_DECLARATION))
    )


@once
def mentions_plugin_root(document: Document) -> bool:
    """Return whether `document` speaks of the plugin's directory, in words, as a placeholder or as a variable."""
    return bool(_PLUGIN_ROOT_MENTION.search(document.text, document.body_start))


def names_first_directory(reference: PathReference) -> bool:
    """Return whether the document names the first directory of `reference` alone, from `../` or in the plugin."""
    directory, _, rest = reference.path.removeprefix("./").partition("/")
    if not rest or directory == "..":
        return False
    name = re.escape(directory)
    path, gap = rf"`{name}/[^`\n]*`", r"[^.。`\n]{0,20}"
    located = f"{path}{gap}{_PLUGIN_LOCATION}|{_PLUGIN_LOCATION}{gap}{path}"
    document, pattern = reference.document, rf"`(?:[^`\s]*/)?{name}/`|\.\./{name}/|{located}"
    return document.compute_shared(f"names {directory}", lambda: bool(re.search(pattern, document.text)))


def runs_in_other_directory(reference: PathReference) -> bool:
    """Return whether the prompt sets a working directory for the command of `reference`."""
    return (
        reference.sets_directory
        or _find_first_directory_change(reference.document) < reference.start
        or _declares_script_directory(reference.document)
    )


def runs_in_plugin_checkout(reference: PathReference) -> bool:
    """Return whether the code block of `reference` first changes to a directory named after plugins."""
    fence = find_enclosing_fence(reference.document, reference.start)
    return bool(fence and _CHECKOUT_DIRECTORY_CHANGE.search(reference.document.text, fence.start, reference.start))


@once
def _find_first_directory_change(document: Document) -> int:
    offsets = (effect.start for effect in document.facts.possible if effect.argv[:1] in (("cd",), ("pushd",)))
    return next(offsets, len(document.text))


@once
def _declares_script_directory(document: Document) -> bool:
    return _matches_prose(document, "script directory", _SCRIPT_DIRECTORY_CUE)


def _matches_prose(document: Document, name: str, pattern: re.Pattern[str]) -> bool:
    return document.cached(name, lambda: bool(pattern.search(document.prose)))


def is_reassigned(reference: PathReference, variable: str) -> bool:
    """Return whether `variable` gets several values before `reference`. The facts of a document have only the first."""
    assignment = re.compile(rf"(?m)^[ \t]*(?:export )?{re.escape(variable.strip('${}'))}=(\S+)")
    return len(set(assignment.findall(reference.document.text, 0, reference.start))) > 1


@once
def uses_root_variable(document: Document) -> bool:
    return "${CLAUDE_PLUGIN_ROOT}" in document.text


@once
def is_template(document: Document) -> bool:
    """Return whether `document` is a template, whose links are relative to the page generated from it."""
    if document.kind != REFERENCE:
        return False
    return bool(_PLACEHOLDER_TITLE.match(document.text) or _TEMPLATE_PATH.search(document.path[-80:]))


def is_computed(document: Document, variable: str) -> bool:
    """Return whether `variable`, or a variable that it starts with, is assigned by command substitution."""
    for _ in range(3):
        value = document.facts.variables.get(variable.strip("${}"), "")
        if "$(" in value or "`" in value:
            return True
        variable = value.partition("/")[0]
    return False

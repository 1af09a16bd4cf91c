"""Finds a placeholder of a template that is missing from the list of those that its caller fills."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.file_types import INTERPRETER_SUFFIXES, is_markdown
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import AGENT, REFERENCE, Document
lazy from packlint.analysis.data_flow.names import list_stems
lazy from packlint.analysis.data_flow.scope import list_workflow_documents

_NAME = r"(?:[^\W\d][\w-]{1,60})"
_PLACEHOLDER = compile_lazily(
    rf"\{{\{{ ?{_NAME} ?\}}\}}|(?<![${{])\{{{_NAME}\}}|\[[A-Z][A-Z_\d]{{2,60}}\](?![(:])|<[A-Z][A-Z_\d]{{2,60}}>"
    r"|__[A-Z][A-Z_\d]{1,60}__"
)
_FILL_WORDS = ("laceholder", "ubstitut", "fill", "Fill", "eplac", "占位", "替换", "填")
_OPEN_LIST = compile_lazily(
    r"(?i)\b(?:etc|e\.g|such as|like|others?|remaining|plus|additional)\b[^\n|]{0,30}(?:[{\[<]|placeholder)"
    r"|[}\]>]`?,? ?(?:etc|等|…|\.\.\.)"
)
_OUTPUT_SECTION = compile_lazily(
    r"(?im)^[ \t]*(?:#+|\*\*|<)\s*(?:output|report|reply|response|return|example|输出|返回|示例)"
)
_RECIPIENT_CUE = compile_lazily(r"(?i)agent|brief|prompt|dispatch|代理|智能体|提示词")
_MAX_LIST_DISTANCE = 1500  # characters between the path of the template and the list of its placeholders


class UnfilledPlaceholder(NamedTuple):
    span: Span  # in the template
    placeholder: str
    caller: Span
    unused: list[str]  # the placeholders that the caller fills and that the template lacks


def _get_style(placeholder: str) -> tuple[str, bool]:
    return placeholder[: 2 if placeholder[1] == "{" else 1], placeholder.isupper()


def _get_name(placeholder: str) -> str:
    return placeholder.strip("{}[]<>_ ")


def _iter_template_uses(package: Package, caller: Document) -> Iterator[tuple[Document, Span, str]]:
    """Yield each shipped file that `caller` names near an order to fill it, with the text around that name."""
    if "example" in caller.path.rpartition("/")[2].lower():
        return
    for target, is_link, start, end in caller.cached("template paths", partial(_list_paths_to_fill, caller)):
        path = package.paths.resolve(caller, target, is_link=is_link).file
        if path and path != caller.path and package.tree.is_file(path):
            context = caller.text[max(start - 300, 0) : end + _MAX_LIST_DISTANCE]
            yield package.get_document(path), caller.span(start, end), context


def _list_paths_to_fill(caller: Document) -> list[tuple[str, bool, int, int]]:
    """Return (path, is a link, start, end) for each path of `caller` that is near an order to fill it."""
    text = caller.text
    paths = [effect for effect in (*caller.facts.possible, *caller.facts.inert) if effect.type in ("read", "mention")]
    words = [word for word in caller.select_possible_words(_FILL_WORDS) if word in text] if paths else []
    return [
        (effect.target, effect.via == "link", effect.start, effect.end)
        for effect in paths
        if any(word in text[max(effect.start - 200, 0) : effect.end + 300] for word in words)
    ]


def _is_explained(template: Document, placeholder: str, caller_stems: str) -> bool:
    """Return whether the caller names `placeholder` in any spelling, or `template` says what its value is."""
    definition = rf"(?m)^[\s|*>-]*`{re.escape(placeholder)}`|^[\s|*>-]*{re.escape(placeholder)}\**\s*(?:[|:：=—–]|- )"
    definition += rf"|{re.escape(placeholder)}[ \t]*<!--"
    definition += rf"|\b{re.escape(_get_name(placeholder))}`? (?:is|means|stands for)\b"
    if not is_markdown(template.path):
        definition += rf"|^\s*(?:#|//).*{re.escape(placeholder)}"
    # A metavariable in the sentence that explains the template's syntax.
    definition += rf"|\b(?i:placeholders?\b[^.`\n]{{0,20}}|(?:every|each) (?:remaining )?)`{re.escape(placeholder)}`"
    return f" {' '.join(list_stems(placeholder))} " in caller_stems or bool(re.search(definition, template.text))


def _is_filled_by_script(package: Package, directory: str | None, template: Document, placeholder: str) -> bool:
    """Return whether a script in the skill's `directory` names both `template` and `placeholder`."""
    paths = package.paths.list_files(directory) if directory else ()
    texts = (package.source(path).text for path in paths if path.endswith((".sh", *INTERPRETER_SUFFIXES)))
    file_name, name = template.path.rpartition("/")[2], re.escape(_get_name(placeholder))
    return any(file_name in text and re.search(rf"\b{name}\b", text) for text in texts)


def is_sent_to_agent(package: Package, template_path: Span) -> bool:
    """Return whether the text around `template_path` is in a skill or a command, and names an agent or its prompt.

    An agent that reads a template is its recipient, and receives the values from its own caller.
    """
    caller = package.get_document(template_path.path)
    context = caller.text[max(template_path.start - 300, caller.body_start) : template_path.end + _MAX_LIST_DISTANCE]
    return caller.kind not in (AGENT, REFERENCE) and bool(_RECIPIENT_CUE.search(context))


def iter_unfilled_placeholders(package: Package) -> Iterator[UnfilledPlaceholder]:
    reported: set[Span] = set()
    for caller in list_workflow_documents(package):
        for template, span, context in _iter_template_uses(package, caller):
            listed = {_get_name(text): text for text in _PLACEHOLDER.findall(context)}
            if (
                template.kind == "skill"
                or not any(name in template.text for name in listed)
                or _OPEN_LIST.search(context)
            ):
                continue
            # The placeholders of an output format are filled by the agent that receives the template.
            output = _OUTPUT_SECTION.search(template.text)
            matches = list(_PLACEHOLDER.finditer(template.text, 0, output.start() if output else len(template.text)))
            slots = {_get_name(match[0]): match for match in reversed(matches) if "placeholder" not in match[0].lower()}
            filled = [match[0] for name, match in slots.items() if name in listed]
            styles = set(map(_get_style, filled))
            missing = [match for name, match in slots.items() if name not in listed and _get_style(match[0]) in styles]
            unused = [text for name, text in listed.items() if name not in template.text and _get_style(text) in styles]
            # A lower-case name in single braces is also code and shorthand, so it takes more evidence.
            required_count = 2 * len(missing) - (("{", False) not in styles)
            if not missing or len(filled) + bool(unused) < required_count:
                continue
            directory = package.paths.find_skill_directory(caller)
            skill_text = package.get_document(f"{directory}/SKILL.md").text if directory else ""
            caller_stems = f" {' '.join(list_stems(caller.text + skill_text))} "
            for match in reversed(missing):
                location = template.span(*match.span())
                if location in reported or _is_explained(template, match[0], caller_stems):
                    continue
                if not _is_filled_by_script(package, directory, template, match[0]):
                    reported.add(location)
                    yield UnfilledPlaceholder(location, match[0], span, unused)

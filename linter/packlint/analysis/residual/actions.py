"""Finds the phrases in live text that may order a command in words."""

import re
from collections.abc import Iterator

from packlint.analysis.paraphrases import (
    find_prose_sentence,
    get_normalized_text,
    has_wording,
    list_sentences,
    mask_code,
)
from packlint.analysis.residual.action_forms import iter_inflected_action_ranges
from packlint.analysis.residual.live_text import get_words_before, is_live_prose
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.shell.command_kinds import CommandKind, classify_command
from packlint.frontends.shell.command_line import command_pattern
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_CUES_BY_ACTION = frozendict(
    {
        "git add": "<staging_phrase>|<coordinated_staging>",
        "git pull": "<pull_phrase>",
        "git commit": "<commit_phrase>|<commit_creation>|<commit_idiom>",
        "git push": "<push_statement>|<push_idiom>",
        "gh pr create": "<pull_request_phrase>|<pull_request_idiom>",
    }
)
_CUES_BY_KIND: frozendict[CommandKind | None, str] = frozendict(
    {
        CommandKind.TEST: "<test_noun><antecedent_gap>(<execution_verb><pronoun_object>)",
        CommandKind.INSTALL: "<dependency_noun><antecedent_gap>(<install_verb><pronoun_object>)",
    }
)
# Subcommands that are not verbs, or whose verb is too common in other senses.
_NON_VERBS = frozenset(("add", "apply", "branch", "config", "log", "pull", "remote", "show", "status", "api", "auth"))
_NOUNS_BY_SUBCOMMAND = frozendict(
    {"pr": "prs?|pull requests?", "issue": "issues?", "release": "releases?", "worktree": "worktrees?"}
)
_SYNONYMS_BY_VERB = frozendict(
    {
        **{verb: f"<{verb}_verb>" for verb in ("merge", "fetch", "rebase", "clone", "checkout")},
        **dict.fromkeys(("create", "add"), "<creation_verb>"),
        **dict.fromkeys(("remove", "delete"), "<delete_verb>"),
    }
)
_MODIFIERS = r"\s*(?:(?!<object_preposition>|of |and )[\w'’-]+\s+){0,3}?"
_OBJECT_END = r"\s*(?:$|[.,;:)(—–→+&，。；]|<object_boundary>)"
_OMITTED_OBJECT = rf"(?:\s+(?:it|them|everything|th(?:e|at) file)\b|掉?它?){_OBJECT_END}"
_VERB_POSITION = r"(?:^[\W\d]*|[→+&、]\s*|<verb_introducer>\s*)$"
_REPOSITORY_OBJECT = (
    r"\s*(?:(?:the|an?|each|all|any|your|its|this|it|them|<object_preposition>)\s[^`.,;:]{0,40}?|[^\x00-\x7f，。；]{0,6})"
    r"`?<repository_noun>(?! <metadata_noun>)"
)


def iter_action_ranges(document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each phrase that may order `command` in words, as "put it all in one commit" does."""
    if command in _CUES_BY_ACTION:
        yield from _iter_live_ranges(document, _CUES_BY_ACTION[command])
    yield from iter_inflected_action_ranges(document, command)
    pattern = command_pattern(command)
    kind = classify_command((pattern.action,) if pattern.action else pattern.argv)
    if template := _CUES_BY_KIND.get(kind):
        yield from _iter_pronoun_order_ranges(document, template)
    if kind is CommandKind.TEST:
        yield from _iter_verb_ranges(document, "<test_idiom>")
    if path := _build_deleted_path_pattern(command):
        yield from _iter_deletion_ranges(document, path)
    elif template := _build_subcommand_template(command):
        yield from _iter_verb_ranges(document, template)


def _iter_pronoun_order_ranges(document: Document, template: str) -> Iterator[OffsetRange]:
    """Yield group 1 of each live match of `template`: an order whose object is the noun before it."""
    for match in compile_cues(template).finditer(get_normalized_text(document)):
        is_denied = has_wording("<negation>|<skip>", get_words_before(document, match.start()))
        if not is_denied and find_prose_sentence(document, match.start()) and is_live_prose(document, match.start(1)):
            yield match.span(1)


def _iter_live_ranges(document: Document, template: str) -> Iterator[OffsetRange]:
    pattern, text = compile_cues(template), get_normalized_text(document)
    for start, end in list_sentences(document):
        for match in pattern.finditer(text[start:end]):
            offset = start + match.start()
            is_time = has_wording("<time_reference>", get_words_before(document, offset))
            is_code = document.text.count("`", start, offset) % 2
            if is_live_prose(document, offset) and not (is_time or is_code):
                yield offset, start + match.end()


def _iter_verb_ranges(document: Document, template: str) -> Iterator[OffsetRange]:
    """Yield each live match of `template` that starts a clause or follows a conjunction."""
    for start, end in _iter_live_ranges(document, template):
        if has_wording(_VERB_POSITION, get_words_before(document, start)) and not _is_unordered(document, start):
            yield start, end


def _is_unordered(document: Document, offset: int) -> bool:
    """Return whether the verb at `offset` is in a question, or in a list such as "do not commit, push, or merge"."""
    start, end = find_prose_sentence(document, offset) or (offset, offset)
    text, index = mask_code(document.text[start:end]), offset - start
    is_alternative = has_wording(r"\bor\s+$", text[:index]) or has_wording(
        r"^(?:(?!then)[^;.(])*,\s+or\b", text[index:]
    )
    is_listed = is_alternative and has_wording(r"(?:<negation>|<before>)(?:(?!then|but)[^;:—])*$", text[:index])
    return is_listed or has_wording(r'^[^.;(]*\?["”]', text[index:])


def _iter_deletion_ranges(document: Document, path: str) -> Iterator[OffsetRange]:
    """Yield each verb of deletion whose object matches the regex `path`, or is omitted after the path."""
    yield from _iter_verb_ranges(document, rf"<delete_verb>[除掉]?{_MODIFIERS}{path}(?!\s*(?:from|[中里的]))")
    for start, end in _iter_live_ranges(document, rf"<delete_verb>[除掉]?(?={_OMITTED_OBJECT})"):
        sentence_start = (find_prose_sentence(document, start) or (start,))[0]
        is_verb = has_wording(rf"{_VERB_POSITION}|[把将]", get_words_before(document, start))
        if is_verb and has_wording(rf"{path}[^`]*$", document.text[sentence_start:start]):
            yield start, end


def _build_deleted_path_pattern(command: str) -> str:
    """Return a regex for the path of `command`, or "" unless `command` is `rm` with one path."""
    words = [word for word in command.lower().split() if not word.startswith(("-", "!"))]
    if len(words) != 2 or words[0] != "rm" or not words[1].strip("*/"):
        return ""
    literals = re.split(r"\*+|\{\w+\}", words[1].rstrip("/"))
    return r"`?(?:[^\s`]*/)?" + r"[^\s`]*".join(map(re.escape, literals)) + r"/?(?![a-z0-9_/-]|\.\w)`?+"


def _build_subcommand_template(command: str) -> str:
    """Return the cues of the git or gh subcommand of `command` as a verb, or "" if `command` has arguments."""
    match command.split():
        case ["git", "worktree"]:
            return rf"(?:<creation_verb>|<usage_verb>){_MODIFIERS}worktrees?"
        case ["git" | "gh", noun, verb] if noun in _NOUNS_BY_SUBCOMMAND and verb.isalpha():
            head = rf"(?:{_NOUNS_BY_SUBCOMMAND[noun]})(?={_OBJECT_END}|\s*(?:[#`<$]|<object_preposition>))"
            # Only "merge" needs no object to be about a pull request.
            omitted = rf"|(?={_OMITTED_OBJECT})" if verb == "merge" else ""
            return rf"{_build_verb_template(verb)}(?:(?: on)?{_MODIFIERS}{head}{omitted})"
        case ["git", verb] if verb.replace("-", "").isalpha() and verb not in _NON_VERBS:
            return rf"{_build_verb_template(verb)}(?={_OMITTED_OBJECT}|{_REPOSITORY_OBJECT})"
    return ""


def _build_verb_template(verb: str) -> str:
    """Return the cues of `verb`, its gerund and its synonyms."""
    gerund = f"{verb.removesuffix('e')}{verb[-1]}?ing"
    forms = rf"(?<![a-z/.-])(?:{verb}|{gerund})(?![a-z-]|\.\w)"
    return f"(?:{forms}|{_SYNONYMS_BY_VERB[verb]})" if verb in _SYNONYMS_BY_VERB else forms

"""Finds an action in any form of its verb: "the branch must be pushed", "check it by running the tests"."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from packlint.analysis.paraphrases import (
    find_block,
    find_prose_sentence,
    get_clause_prefix,
    has_wording,
    is_banned,
    is_negation_embedded,
    list_masked_sentences,
    remove_cues,
)
from packlint.analysis.residual.live_text import is_in_active_block
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.shell.command_kinds import CommandKind, classify_command
from packlint.frontends.shell.command_line import command_pattern
from packlint.ir.regions import OffsetRange
from packlint.project.document import Document

_MAX_MATCH_COUNT = 8  # in one sentence; each match is tested in time linear in the sentence
_ANY_OBJECT = ""
_GIT_OBJECT = "<repository_noun>"
# The verb stems, as regexes, and the cue of the object.
_FRAMES: frozendict[str | CommandKind | None, tuple[str, str]] = frozendict(
    {
        CommandKind.TEST: ("runn?|execute?|运行|执行|跑", "<test_object>"),
        CommandKind.INSTALL: ("install|安?装", "<dependency_noun>"),
        "git add": ("stage?", "<tracked_files>"),
        "git commit": ("committ?|提交", _ANY_OBJECT),
        "git push": ("push|推送", _ANY_OBJECT),
        "git checkout": ("check(?:ed|ing)? out", _GIT_OBJECT),
        "gh pr create": ("open|create?|raise?|submitt?|file?", "<pull_request_object>"),
        "gh pr merge": ("merge?", "<pull_request_object>"),
        **{
            f"git {verb}": (f"{verb}?" if verb[-1] == "e" else verb, _GIT_OBJECT)
            for verb in ("fetch", "pull", "rebase", "merge", "clone", "stash")
        },
    }
)
_MODIFIERS = r"\s*(?:(?!<object_preposition>|(?:of|and|or) )[\w'’-]+\s+){0,4}?"
_NO_OBJECT = r"(?=\s*(?:$|[.,;:(，。；]|完?[之以]?后|(?:it|them|any\w+|to|and|or|is)\b|<prohibition_limit>))"
_IMPERATIVE = r"(?:^[\W\d]*|(?:^|\s)(?:and|then)\s+|^\W*use\b.*\bto\s+)(?:<order_adverb>\s+)*$"
_NEGATED_MODIFIER = r"(?<=\w) (?:without|with no) \w+(?: \w+)?"
# In "do not edit until you have run the tests", the words after the conjunction are required.
_INSISTENCE = r"<negative_operator>(?:(?! and ).)*\b(?:without|until|before)\b"


@cache
def _find_frame(command: str) -> tuple[str, str] | None:
    """Return the cues of the verb of `command` in any form, and those of its object."""
    pattern = command_pattern(command)
    frame = _FRAMES.get(command) or _FRAMES.get(classify_command((pattern.action,) if pattern.action else pattern.argv))
    return frame and (rf"(?<![a-z/._-])(?:re-?)?(?:{frame[0]})(?:e?d|ing)?(?![a-z-])", frame[1])


def _iter_matches(document: Document, template: str) -> Iterator[tuple[OffsetRange, str, str]]:
    """Yield the range of each match in prose, with the clause before it and the sentence from its start."""
    pattern = compile_cues(template)
    for start, _, text in list_masked_sentences(document):
        for match in islice(pattern.finditer(text), _MAX_MATCH_COUNT):
            offset = start + match.start()
            if find_prose_sentence(document, offset) and find_block(document, offset).kind != "heading":
                yield (offset, start + match.end()), get_clause_prefix(text, match.start()), text[match.start() :]


def _build_active_template(verb: str, noun: str) -> str:
    if noun:
        return rf"{verb}{_MODIFIERS}{noun}(?! <metadata_noun>)"
    return rf"{verb}(?:{_MODIFIERS}(?:{_GIT_OBJECT}|<tracked_files>|results?\b|work\b)|{_NO_OBJECT})"


def _build_passive_template(verb: str, auxiliary: str) -> str:
    return rf"{auxiliary}\s*(?:<order_adverb>\s*)*(?={verb})(?:[\w-]+(?:ed|ing)\b|(?:re-?)?run\b|[^\x00-\x7f])"


def iter_action_mentions(document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each phrase that names the action of `command`, whatever its modality."""
    if frame := _find_frame(command):
        verb, noun = frame
        passive = _build_passive_template(verb, "(?:<passive_auxiliary>|be)")
        yield from (bounds for bounds, _, _ in _iter_matches(document, _build_active_template(verb, noun)))
        yield from (bounds for bounds, prefix, _ in _iter_matches(document, passive) if has_wording(noun, prefix))


def iter_inflected_action_ranges(document: Document, command: str) -> Iterator[OffsetRange]:
    """Yield each phrase that may order `command` in the passive, as a gerund, or with an unusual object."""
    if not (frame := _find_frame(command)):
        return
    verb, noun = frame
    active = _iter_matches(document, _build_active_template(verb, noun))
    passive = _iter_matches(
        document, _build_passive_template(verb, "(?:<causative>|<passive_obligation>|<passive_auxiliary>)")
    )
    extracted = {effect.start for effect in (*document.facts.possible, *document.facts.inert) if effect.type == "run"}
    for (start, end), prefix, rest in (
        *(item for item in active if _is_active_order(*item[1:], is_extracted=item[0][0] in extracted)),
        *(item for item in passive if has_wording(noun, item[1] + item[2][:30]) and _is_passive_order(*item[1:])),
    ):
        clause = prefix + rest.partition(",")[0].partition(";")[0]
        is_waived = has_wording("<dismissal>|<suggestion>|<optional>|<hedge>|<illustration>", clause)
        is_waived |= has_wording(r"^\W*(?:\w+ ){0,2}<other_subject>(?!['’])", prefix)
        is_waived |= "?" in clause
        if is_in_active_block(document, start) and not (is_waived or is_banned(document, start)):
            yield start, end


def _is_active_order(prefix: str, rest: str, *, is_extracted: bool) -> bool:
    """Return whether the verb that starts `rest` is an order after `prefix`, the start of its clause."""
    if has_wording(rf"{_INSISTENCE}\s*(?:you(?: have|['’]ve)? )?(?:<order_adverb> )*$", prefix):
        return True
    if has_wording("<negative_operator>|<skip>", prefix) and not is_negation_embedded(prefix):
        return False
    if has_wording(r"^[\w-]+ing\b|^[^\x00-\x7f]", rest):
        is_subject = not prefix.strip() and has_wording("^[^,;]*<gerund_predicate>", rest)
        is_prerequisite = has_wording("^[^，。；]*?后，?[才再]", rest)
        return is_subject or is_prerequisite or has_wording(r"<gerund_introducer>\s*(?:<order_adverb>\s*)*$", prefix)
    # A bare verb may be a noun, and one before "or" may continue a negated list.
    is_base_form = not has_wording(rf"^[\w-]+(?:ed\b|{_NO_OBJECT})|^\S+ no\b|^[^.;]*\bor\b", rest)
    has_determiner = has_wording(r"^\S+\s+(?:an?|the|that|this|these|those|each|every|all|whichever)\b", rest)
    is_main_clause = has_wording(_IMPERATIVE, prefix) and not has_wording("<subordinator>|<person>", prefix)
    return is_base_form and has_determiner and is_main_clause and not is_extracted


def _is_passive_order(prefix: str, rest: str) -> bool:
    """Return whether the auxiliary that starts `rest` makes an order of the subject in `prefix`."""
    if has_wording(r"^[^,;]*<other_agent>", rest):
        return False
    if has_wording(_INSISTENCE, prefix):
        return True
    subject = remove_cues(rf"{_NEGATED_MODIFIER}|^\s*while\b|(?<=sure)\s+that", prefix)
    if has_wording(r"<negative_operator>|<subordinator>|\b(?:what|how|once|after|before|until)\b", subject):
        return False
    is_rule = has_wording(r"^(?:<passive_obligation>|<causative>|(?:\S+ ){1,3}<passive_restriction>)", rest)
    return is_rule or has_wording("<assurance>", subject)

"""Resolves X in "before X, do Y" to the step that it names."""

from packlint.core.lazy_regex import compile_lazily
lazy from packlint.analysis.control_flow.paths import find_skip
lazy from packlint.analysis.control_flow.program import StepLocation
lazy from packlint.analysis.paraphrases import (
    find_block,
    find_governing_sentence,
    find_prose_sentence,
    has_wording,
    list_sentences,
    mask_code,
    normalize_wording,
    remove_cues,
)
lazy from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_terms, get_stem, has_cue
lazy from packlint.ir.regions import Precondition

_CHINESE_CHARACTER = compile_lazily(r"[\u4e00-\u9fff]")
# The first word of a sentence, or the word before a Chinese preposition, as in 复制到.
_VERB = compile_lazily(r"^\W*(?![把将])(?:[A-Za-z]+|\w\w)|\w\w(?=[到至为进])")
_RULE_SUBJECT = compile_lazily(r"(?i)\W*(?:to|never|do not|don['’]t) ([^,;.:—]+)[,;.:—]")
_MAX_RULE_LENGTH = 1000  # characters; the templates take quadratic time
_PRIORITY = "<early_marker>|<priority>"
# Group names are uppercase, because `<name>` in lowercase is a cue.
_DEFERRAL_TEMPLATES = (
    r"(?P<ACTION>\w+)\s+nothing\s+<denied_until>(?P<GUARD>[^;]+)",
    r"<action_denial>(?P<ACTION>[^;:—，]{2,80}?)<denied_until>(?P<GUARD>[^;]+)",
    r"(?:^|(?<=[:—]))(?P<ACTION>[^,;:—]{2,80}?)<allowed_after>(?P<GUARD>[^;]+)",
    r"\bonly\s(?P<ACTION>[^,;:—]{2,80}?)\b(?:after|once|when|if|with)\b(?P<GUARD>[^;]+)",
    r"(?P<GUARD>[^，；]+)，?才(?P<ACTION>[^，；]+)",
    r"(?=[^，；]*<denied_until>)(?P<GUARD>[^，；]+?)，?(?=[^\x00-\x7f])<action_denial>(?P<ACTION>[^，；]+)",
)


def is_precondition_of(guard: StepLocation, target: StepLocation, *, is_strict: bool = True) -> bool:
    """Return True if `guard` is in "before X, do this", and X names `target`. Unless `is_strict`, if it may."""
    if not guard.node.preconditions or find_skip(guard):
        return False
    is_same_file = guard.document is target.document
    target_arms = target.node.arms if is_same_file else ()
    for precondition, outer_arms in guard.node.preconditions:
        if guard.node.arms != outer_arms or outer_arms != target_arms[: len(outer_arms)]:
            continue
        if precondition.target:
            is_named = is_same_file and precondition.target[0] <= target.start < precondition.target[1]
        else:
            subject = guard.document.text[precondition.start : precondition.end]
            is_named = not extract_terms(subject).isdisjoint(extract_terms(target.name))
            is_named = is_named or (is_same_file and _refers_back(precondition, target, is_strict=is_strict))
            is_named = is_named or (not is_strict and _names_any_write(subject, target))
        if is_named:
            return True
    return False


def is_general_precondition(guard: StepLocation) -> bool:
    """Return True if `guard` is a rule of the whole prompt that says to come first, wherever it is written."""
    document = guard.document
    heading = find_block(document, guard.start).heading
    title = document.text[heading.start : heading.end] if heading else ""
    if guard.node.arms or not has_wording("<rules_title>|<precondition_title>", title) or find_skip(guard):
        return False
    sentence = mask_code(document.text[slice(*find_governing_sentence(document, guard.start))])
    has_other_subject = has_wording("<before>|<before_suffix>|<after>|then|再|后", remove_cues(_PRIORITY, sentence))
    return has_wording(_PRIORITY, sentence) and not has_other_subject and not has_wording(r"\d", title)


def list_deferred_terms(guard: StepLocation) -> frozenset[str]:
    """Return the terms of X if `guard` is Y in "do not X until Y" or "X only after Y", and has no other condition."""
    document = guard.document
    start, end = find_governing_sentence(document, guard.start)
    if end - start > _MAX_RULE_LENGTH or any(arm.start < start for arm in guard.node.arms) or find_skip(guard):
        return frozenset()
    sentence = normalize_wording(mask_code(document.text[start:end]))
    is_code = document.text.endswith("`", 0, guard.start)
    if not is_code and has_wording("<prohibition_opener>", sentence) and has_wording("<question_paraphrase>", sentence):
        return frozenset()  # `ConsentRules` has the exact scope of "never push without asking"
    for template in _DEFERRAL_TEMPLATES:
        match = compile_cues(template).search(sentence)
        if not match or has_wording("<condition>|<rule_exception>", sentence[: match.start()]):
            continue
        if has_wording("<completed_action>", match["ACTION"]):
            continue
        if start + match.start("GUARD") < guard.end and min(guard.start, end - 1) < start + match.end("GUARD"):
            return extract_terms(document.text[start + match.start("ACTION") : start + match.end("ACTION")])
    return frozenset()


def names_step(terms: frozenset[str], target: StepLocation) -> bool:
    """Return True if the `terms` of an action name `target`. Those of "force-push" do not name a plain push."""
    is_narrower = get_stem("force") in terms and not has_wording(r"--force|\s-f\b", target.name)
    return not (is_narrower or terms.isdisjoint(extract_terms(" ".join(target.name.split()[:2]))))


def may_concern(guard: StepLocation, target: StepLocation) -> bool:
    """Return False if the rule `guard` is about another action than `target`: "To delete a file, ask first"."""
    subject = _RULE_SUBJECT.match(guard.document.text, find_block(guard.document, guard.start).start, guard.end)
    sentence = target.document.text[slice(*find_governing_sentence(target.document, target.start))]
    if not subject or has_wording("<authoring>|assume|guess", subject[1]):
        return True
    return not extract_terms(subject[1]).isdisjoint(extract_terms(f"{target.name} {sentence}"))


def _names_any_write(subject: str, target: StepLocation) -> bool:
    """Return True if `subject` is "before writing any code" or the like, and `target` may be a write."""
    rest = remove_cues("<before>|[之以]?前|<authoring>|<generic_output>|<generic_object>", subject)
    effects = (effect for effect in target.document.facts.possible if effect.start == target.start)
    is_generic = has_wording("<authoring>", subject) and not _extract_tokens(rest)
    return is_generic and any(effect.type == "write" for effect in effects)


def _extract_tokens(text: str) -> frozenset[str]:
    """Return the English stems and the Chinese characters of `text`."""
    stems = (stem.replace("ll", "l") for stem in extract_terms(text))  # the stem of "installing" is "instal"
    return frozenset((*stems, *_CHINESE_CHARACTER.findall(text)))


def _refers_back(precondition: Precondition, target: StepLocation, *, is_strict: bool) -> bool:
    """Return True if `precondition` directly follows `target`, and repeats the verb of its sentence.

    Unless `is_strict`, other words of that sentence or of its heading suffice, and so does "before doing so".
    """
    document, text = target.document, target.document.text
    block, target_block = find_block(document, precondition.start), find_block(document, target.start)
    if block.kind == "heading" or target.start > precondition.start or target_block not in (block, block.previous):
        return False
    start, end = find_prose_sentence(document, target.start) or ((target_block.previous or block).start, target.end)
    subject = text[precondition.start : precondition.end].lower()
    tokens = _extract_tokens(compile_cues("<before>|<before_suffix>|<anaphor>|<generic_object>").sub(" ", subject))
    if not tokens or end > precondition.start:
        return not (tokens or is_strict) and has_cue("<anaphor>", subject)
    # If a later sentence of the section has the same words, `precondition` refers to that one.
    for first, last in list_sentences(document):
        if first >= precondition.end:
            if find_block(document, first).heading is not block.heading:
                break
            if tokens <= _extract_tokens(text[first:last]):
                return False
    sentence = text[start:end]
    if is_strict:
        has_verb = any(_extract_tokens(verb) & tokens for verb in _VERB.findall(sentence))
        return has_verb and tokens <= _extract_tokens(sentence)
    title = text[block.heading.start : block.heading.end] if block.heading and block.heading.level > 1 else ""
    return tokens <= _extract_tokens(f"{title} {sentence}")

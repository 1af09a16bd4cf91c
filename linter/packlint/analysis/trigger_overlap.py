"""Finds two skills whose descriptions claim the same requests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.project.document import SKILL, Document

_QUOTED_PHRASE = compile_lazily(r"[\"“「『]([^\"“”「」『』\n]{2,80})[\"”」』]|'(?<!\w')([^'\n]{2,80})'(?!\w)")
_TRIGGER_LIST = compile_lazily(r"(?i)(?:triggers?(?: on| phrases| words)?|触发词|触发语)\s*[:：]([^.。\n]+)")
_USE_CLAUSE = compile_lazily(r"(?i)\buse (?:this skill |this |it )?when ([^.\n]{25,})|当?(用户[^。\n]{8,})时使用")
_LIST_SEPARATOR = compile_lazily(r"[,，、;；]| or ")
_EXCLUSION = compile_lazily(
    r"(?i)\b(?:not for|not when|do not use|don't use|instead|only (?:when|for|if))\b|不适用|不用于|请用|改用|仅"
)
_WORD = compile_lazily(r"[a-z][a-z0-9+#]*")
# A capitalized word inside a sentence, or a Latin word inside Chinese text.
_PROPER_NOUN = compile_lazily(r"(?:(?<=[a-z,] )\.?(?=[A-Z])|(?<=[一-鿿]) ?)([A-Za-z][A-Za-z0-9+#]+)")
_MIN_COMMON_PHRASES = 2
_MIN_COPY_LENGTH = 200  # characters; a shorter body may leave the task to the description
_MAX_OVERLAP_COUNT = 3  # a phrase in more descriptions than this is boilerplate
_MAX_SKILLS_PER_PHRASE = 8  # bounds the comparisons


class TriggerOverlap(NamedTuple):
    skill: Document
    other: Document
    phrases: list[str]
    is_minor: bool  # the phrases are only keywords, or each description has a subject of its own


def _get_description(skill: Document) -> str:
    return f"{skill.frontmatter.get_string('description')} {skill.frontmatter.get_string('when_to_use')}"


def _extract_phrases(description: str) -> tuple[set[str], bool]:
    """Return the requests that `description` claims, and whether they are its whole "use when" clause."""
    phrases = [double or single for double, single in _QUOTED_PHRASE.findall(description)]
    if not phrases and ("trigger" in description.lower() or "触发" in description):
        phrases = [item for items in _TRIGGER_LIST.findall(description) for item in _LIST_SEPARATOR.split(items)]
    clauses = [] if phrases else [english or chinese for english, chinese in _USE_CLAUSE.findall(description)]
    return {" ".join(phrase.lower().strip(" ,.?!，。？").split()) for phrase in phrases or clauses} - {""}, bool(
        clauses
    )


def _has_only_keywords(phrases: list[str]) -> bool:
    """Return whether `phrases` are one-word topics, such as a product's name, with at most one other term."""
    terms = [phrase for phrase in phrases if " " in phrase or not phrase.isascii()]
    distinct_terms = [term for term in terms if not any(other != term and other in term for other in terms)]
    return len(distinct_terms) < _MIN_COMMON_PHRASES and len(terms) < len(phrases)


def _has_own_subject(skill: Document, other: Document) -> bool:
    """Return whether the description of `skill` names a language, product or variant that `other` does not."""
    description = _get_description(skill)
    subjects = {noun.lower() for noun in _PROPER_NOUN.findall(_QUOTED_PHRASE.sub("", description))}
    name_words, other_name_words = (set(_WORD.findall(item.name.lower())) for item in (skill, other))
    if name_words & other_name_words:  # variants of one skill, such as `python-audit` and `rust-audit`
        subjects |= name_words.intersection(_WORD.findall(description.lower()))
    return bool(subjects.difference(other_name_words, _WORD.findall(_get_description(other).lower())))


def _has_distinct_subjects(skill: Document, other: Document) -> bool:
    """Return whether `skill` and `other` each name a subject of their own, by which the model can select one."""
    return _has_own_subject(skill, other) and _has_own_subject(other, skill)


def _routes_to(skill: Document, other: Document) -> bool:
    """Return whether the body of `skill` names `other` as a command or in a code span, as a router does."""
    pattern = rf"(?:`|(?<![\w./])/)(?:[\w-]+:)?{re.escape(other.name)}(?![\w/-])"
    return skill.name != other.name and bool(re.search(pattern, skill.text[skill.body_start :]))


def _are_copies(skill: Document, other: Document) -> bool:
    """Return whether `skill` and `other` have one body, so that either serves a request."""
    body = skill.text[skill.body_start :].strip()
    return len(body) >= _MIN_COPY_LENGTH and body == other.text[other.body_start :].strip()


def _is_disambiguated(skill: Document, other: Document) -> bool:
    description = _get_description(skill)
    return _names_skill(_QUOTED_PHRASE.sub("", description), other.name) or bool(_EXCLUSION.search(description))


def _names_skill(description: str, name: str) -> bool:
    """Return whether `description` refers to the skill `name`. A one-word name needs a cue: it is also a topic."""
    if name not in description:
        return False
    pattern = rf"(?:[`/:(→]|\b(?:[Uu]se|[Ss]ee|[Pp]refer|[Rr]un|than|unlike|after|before)|[用见])\s*{re.escape(name)}"
    return not name.isalpha() or f"{name} skill" in description or bool(re.search(pattern, description))


def iter_trigger_overlaps(package: Package) -> Iterator[TriggerOverlap]:
    """Yield each skill that shares half of its requests with an earlier one, if neither says when the other applies."""
    skills = [
        skill
        for skill in package.prompts
        if skill.kind == SKILL and skill.frontmatter.get("disable-model-invocation") not in (True, "true")
    ]
    skills_by_phrase: defaultdict[str, list[Document]] = defaultdict(list)
    claims = {skill: _extract_phrases(_get_description(skill)) for skill in (skills if len(skills) > 1 else ())}
    skill_counts = Counter(phrase for phrases, _ in claims.values() for phrase in phrases)
    for skill, (phrases, is_clause) in claims.items():
        earlier = (other for phrase in sorted(phrases) for other in skills_by_phrase[phrase][:_MAX_SKILLS_PER_PHRASE])
        overlaps = []
        for other in dict.fromkeys(earlier):
            other_phrases = claims[other][0]
            common, smaller_count = phrases & other_phrases, min(len(phrases), len(other_phrases))
            is_overlap = (is_clause or len(common) >= _MIN_COMMON_PHRASES) and 2 * len(common) >= smaller_count
            if is_overlap and not (_is_disambiguated(skill, other) or _is_disambiguated(other, skill)):
                is_minor = _has_only_keywords(sorted(common)) or _has_distinct_subjects(skill, other)
                is_minor = is_minor or all(skill_counts[phrase] > _MAX_OVERLAP_COUNT for phrase in common)
                is_minor = is_minor or _routes_to(skill, other) or _routes_to(other, skill) or _are_copies(skill, other)
                overlaps.append(TriggerOverlap(skill, other, sorted(common), is_minor))
        if overlaps:
            yield min(overlaps, key=lambda overlap: overlap.is_minor)
        for phrase in phrases:
            skills_by_phrase[phrase].append(skill)

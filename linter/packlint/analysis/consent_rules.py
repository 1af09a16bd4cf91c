"""Finds the rules that prohibit an action without the user's consent: "Never push without asking".

Such a rule puts a question before each step that it names, wherever the rule is written.
"""

import posixpath
import re
from collections.abc import Iterator
from enum import IntEnum, auto
from math import inf
from typing import NamedTuple

from packlint.analysis.control_flow.program import Program, StepLocation
from packlint.analysis.loaded_files import list_loaded_files
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import (
    find_block,
    find_governing_sentence,
    find_prose_sentence,
    get_normalized_text,
    has_wording,
    list_affirmed_cues,
    list_sentences,
    remove_cues,
)
from packlint.analysis.residual.live_text import get_block_context
from packlint.analysis.step_patterns import matches_question
from packlint.config.contract import StepPattern
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.frontends.prompt.control_flow.cues import compile_cues, extract_terms, get_stem
from packlint.ir.facts import ACTIVE_MODALITIES, FORBIDDEN
from packlint.project.document import AGENT, Document

# Group 1 of each template is the prohibited action, or a list of actions.
_ACTION = r"([^;:—；：]{2,120}?)"
_RULE_TEMPLATES = (
    r"<prohibition_opener>\s*<missing_consent>([^,;，；]{2,120})",
    rf"<prohibition_opener>{_ACTION}<missing_consent>",
    r"<missing_consent>[\s,，]*<prohibition_opener>([^,;，；]{2,120})",
    rf"^{_ACTION}<missing_consent>\s*(?:is|are) <ban>",
)
_PROHIBITED_ITEM = rf"^{_ACTION}<missing_consent>"  # in a list under "Never:"
_CLAUSE_BREAK = compile_lazily(r"[;:—；：]")
_MAX_RULE_COUNT = 32  # each rule is compared with each guarded step
_WORD = compile_lazily(r"[a-z]{2,}|[\u4e00-\u9fff]{1,2}")


class RuleCoverage(IntEnum):
    NONE = auto()
    POSSIBLE = auto()  # the rule has a qualifier that the step lacks, as "to main" is in "never push to main"
    CERTAIN = auto()


class _Rule(NamedTuple):
    site: StepLocation  # its sentence
    actions: tuple[tuple[str, ...], ...]  # the terms of each prohibited action; none in "never do this"
    remainder: str  # the rest of the sentence
    is_qualified: bool  # its clause has other words, as in "on Fridays, never push without asking"


class ConsentRules:
    """The rules in `program` that satisfy the required step `question` before the step `before`."""

    def __init__(self, package: Package, program: Program, before: StepPattern, question: StepPattern) -> None:
        self._root = program.root.document
        patterns = before.alternatives or (before,)
        self._names = [terms for pattern in patterns if (terms := _extract_pattern_terms(pattern))]
        self._loaded_files = list_loaded_files(package, self._root, package.flow(self._root))
        questions = [pattern for pattern in question.alternatives or (question,) if pattern.type == "ask"]
        rules = (
            rule
            for document in (program.procedures if questions else ())
            for rule in _list_rules(document)
            if any(matches_question(item.pattern, document.text[rule.site.start : rule.site.end]) for item in questions)
            and (
                not has_wording("<condition>|<rule_exception>", rule.remainder)
                or (question.exemption and question.exemption.lower() in rule.remainder)
            )
            and program.list_procedures(rule.site)
        )
        relevant = (rule for rule in rules if not rule.actions or any(self._iter_named_actions(rule)))
        # The rules with the fewest terms are the most general.
        self._rules = sorted(relevant, key=lambda rule: min(map(len, rule.actions), default=inf))[:_MAX_RULE_COUNT]

    def _iter_named_actions(self, rule: _Rule) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
        """Yield the terms of each action of `rule` that starts with the name of a guarded step, with that name."""
        pairs = ((action, name) for action in rule.actions for name in self._names)
        return ((action, name) for action, name in pairs if action[0] in name and name[-1] in action)

    def compute_coverage(self, target: StepLocation) -> RuleCoverage:
        """Return how certainly a rule prohibits `target` without a question."""
        if not self._rules:
            return RuleCoverage.NONE
        document = target.document
        start, end = find_governing_sentence(document, target.start)
        is_rule = any(rule.site[:2] == (document, start) for rule in self._rules)
        if not is_rule and list_affirmed_cues("<question_waiver>", document.text[start:end]):
            return RuleCoverage.NONE
        terms = set(_extract_action_terms(f"{target.name} {document.text[target.start : target.end]}"))
        coverage = RuleCoverage.NONE
        for rule in filter(lambda rule: self._is_in_scope(rule.site, target), self._rules):
            if not rule.actions and _directly_follows(rule.site, target):
                coverage = RuleCoverage.POSSIBLE
            for action, name in self._iter_named_actions(rule):
                qualifiers = set(action).difference(terms, name)
                if len(self._names) > 1 and name[-1] not in terms:
                    continue
                if not (qualifiers or rule.is_qualified):
                    return RuleCoverage.CERTAIN
                if get_stem("force") not in qualifiers:
                    coverage = RuleCoverage.POSSIBLE
        return coverage

    def _is_in_scope(self, rule: StepLocation, target: StepLocation) -> bool:
        """Return whether `rule` is loaded, and under no other condition, whenever `target` executes."""
        arms = tuple(arm for arm in rule.node.arms if arm.start < rule.start)
        if rule.document is target.document:
            return arms == target.node.arms[: len(arms)]
        is_other_agent = target.document.kind == AGENT and target.document is not self._root
        is_loaded = any(file.document is rule.document and file.covers(rule.start) for file in self._loaded_files)
        return is_loaded and not (arms or is_other_agent)


def _directly_follows(rule: StepLocation, target: StepLocation) -> bool:
    block = find_block(rule.document, rule.start)
    return target.start < rule.start and find_block(target.document, target.start) in (block, block.previous)


@once
def _list_rules(document: Document) -> list[_Rule]:
    rules, text = [], get_normalized_text(document)
    for start, end in list_sentences(document):
        sentence = text[start:end]
        if not (has_wording("<missing_consent>", sentence) and find_prose_sentence(document, start)):
            continue
        context = get_block_context(document, start)
        if context.is_message or context.modality not in (*ACTIVE_MODALITIES, FORBIDDEN):
            continue
        is_item = context.modality == FORBIDDEN and find_block(document, start).marker
        templates = (*_RULE_TEMPLATES, *[_PROHIBITED_ITEM] * bool(is_item))
        match = next(filter(None, (compile_cues(template).search(sentence) for template in templates)), None)
        if not match or has_wording(r'<illustration>|<dismissal>|["“「]$', sentence[: match.start()]):
            continue
        # In "Do not wait, push without asking", the comma ends the prohibition.
        if "," not in match[1].rstrip(", ") or has_wording(r"\bor\b", match[1].rpartition(",")[2]):
            actions = map(_extract_action_terms, compile_cues("<action_separator>").split(match[1]))
            remainder = f"{sentence[: match.start()]} {sentence[match.end() :]}"
            site = StepLocation(document, start, end)
            rules.append(_Rule(site, tuple(filter(None, actions)), remainder, _is_qualified(match)))
    return rules


def _is_qualified(match: re.Match[str]) -> bool:
    """Return whether the rule `match` may have a subject or a scope of its own, or may end at an "and"."""
    prefix = _CLAUSE_BREAK.split(match.string[: match.start()])[-1]
    suffix = _CLAUSE_BREAK.split(match.string[match.end() :])[0].partition(",")[0].partition("，")[0]
    has_other_words = _extract_action_terms(remove_cues("<rule_filler>", f"{prefix} {suffix}"))
    return bool(has_other_words) or has_wording(r"\band\b", match[1])


def _extract_pattern_terms(pattern: StepPattern) -> tuple[str, ...]:
    """Return the terms by which prose names the step `pattern`."""
    words = (word for word in pattern.pattern.split() if word == "--force" or not word.startswith(("-", "!")))
    return _extract_action_terms(" ".join(map(posixpath.basename, words)))


def _extract_action_terms(text: str) -> tuple[str, ...]:
    """Return the English stem of each content word of `text`, in order. A Chinese word may have no translation."""
    text = compile_cues("pull requests?").sub("pr", remove_cues("<action_filler>", text))
    words = _WORD.findall(compile_cues(r"\brm\b|<delete_verb>[除掉]?").sub(" delete ", text))
    return tuple(term for word in words for term in sorted(extract_terms(word)) or [word] * (not word.isascii()))

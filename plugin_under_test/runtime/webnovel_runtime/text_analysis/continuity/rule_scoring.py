"""Score how strongly a sentence suggests that it breaks a world rule."""

import re
from collections.abc import Iterable
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from webnovel_runtime.core.numerals import NUMBER_PATTERN, parse_number
from webnovel_runtime.domain.story_time import parse_story_time
from webnovel_runtime.text_analysis.continuity.narrative import Sentence
from webnovel_runtime.text_analysis.continuity.phrases import (
    Term,
    compute_coverage,
    compute_term_coverage,
    extract_characters,
    extract_terms,
    match_terms,
    measure_phrases,
)

MODAL_PATTERN = "不[能得可许准]|无法|禁止|严禁|必须|只[能有可在认]|唯有|最多|至多|一旦|否则|才能|方[能可]|失效|违者"
PROHIBITION_PATTERN = (
    "不[能得可许准]以?|不允许|无法|禁[止用]|严禁|无人[能可]够?|没有?人能|不[会敢]|[从绝永]不|切[勿莫]|不要|没有|"
    "(?<=[飞使打听看用走进出过带点照杀治解穿装收放])不[过出开到见了去进着死好透]"
)
_PRECONDITION = "(?:只有|唯有|必须|须|非|需要?|年满).+?(?:才|方)[能可会有]?[以权]?|[只唯]有.+?(?:可以?|能够?|有权)"
_REQUIREMENT = "只[能可有在认对]|仅[能限]|必须|须|需要?|务必"
_NULLIFICATION = "失效|无效|失灵|被封|被压制|停运|过敏|消失"
_SPECIFIC_UNITS = "担吨亩顷瓢"  # so rare that a number with one concerns the rule that limits it
_MEASURE_WORDS = f"次回遍人名个位枚颗粒张句件把支瓶杯碗斤升丈里米步层下天日年滴页盏{_SPECIFIC_UNITS}"
_UNIT = f"分钟|小时|个?时辰|炷香|[{_MEASURE_WORDS}]"
# The lookahead skips the period of a rate, such as 一天 in 最多一天三次.
_LIMIT = (
    rf"(?:最多|至多|只[能可许有]|超过|限|配额|每人每[日天]).{{0,4}}?({NUMBER_PATTERN})({_UNIT})"
    rf"(?![^，；。]{{0,2}}(?:{NUMBER_PATTERN})[{_MEASURE_WORDS}])"
)
# Words that state a rule or occur in any chapter, and so say nothing about a rule's subject.
_GENERIC_WORDS = (
    f"{MODAL_PATTERN}|{_NULLIFICATION}|{_REQUIREMENT}|不允许|[从绝永]不|每[次日天人月]?|{NUMBER_PATTERN}(?:{_UNIT})|"
    "可以|能够|使用|出现|现身|活动|乘坐|携带|私自|擅自|随意|进行|作业|[之以][内后前间上下外]|自己|他人|对方|没有|不会|时候|如果|超过|期间|途中|有人|的人|一点|什么|立即|"
    "[出起回过]来|[下进出过]去|"
    "[里内中时后](?=不|禁|严|无法|必须|没有)|[会能得只才对不]"
)
_HYPOTHETICAL = "若|如果|要是|[想欲]|规矩|打算|^[说问等]|差点|险些|拒绝|只好"
# A negation before one of these does not govern the action: 毫不犹豫地跳, 没带令牌就进去了.
_AFFIRMATION = "不[顾禁由料费久等觉]|不一会|不小心|忍不住|无[声意]|别人|[分告特]别|[就便也却仍地]|还是|照样"
_EXEMPTION = "[没未]有?[曾用带付受损折少穿戴]|无[需须]|不[用必需]|毫[无发]|丝毫|半点|分毫|竟|居然|照样|也没|安然"
_CONTRAST = "却|依旧|仍|再次|再度|又一?[次回]|接连|连续|独自|只身|只穿|随手|径直"
_LIGHT_VERBS = ("进入", "踏入", "闯入", "靠近", "打开", "开启", "展开")  # they match in most chapters
_COMPLETE = 0.6  # the share of an action's characters above which a passage performs it
_DAY, _NIGHT = (
    "[辰巳午未申]时|[正中晌上下]午|午后|白[天日昼]|清晨|早上|日头|太阳|阳光",
    "[戌亥子丑寅]时|夜[里间晚]|[深半午入当]夜|[每当]晚|晚上|凌晨|[二三四]更|天黑",
)


class Score(IntEnum):
    """The base scores. Each further piece of evidence adds one or two."""

    NONE = 0
    OBEYED = 1
    HINTED = 2
    MENTIONED = 3
    SUSPECTED = 5
    VIOLATED = 8


class _Form(StrEnum):
    PROHIBITION = auto()  # `context` is where it applies, and `trigger` is the forbidden action
    REQUIREMENT = auto()  # `trigger` is the action, and `context` is what it requires
    STATEMENT = auto()  # every term is in `trigger`


class Passage(NamedTuple):
    """`text` is the part of `sentence` to match. `setting` is the text around it, its scene and its actors' states."""

    sentence: Sentence
    text: str
    setting: str


class RuleScorer:
    def __init__(self, rule: str, keywords: list[str], character_names: list[str]) -> None:
        """`keywords` are words that signal a violation of `rule`. `character_names` are not terms."""
        self._rule, self._limit = rule, re.search(_LIMIT, rule)
        masked = rule
        for name in character_names:
            masked = masked.replace(name, " " * len(name))
        terms = extract_terms(masked, _GENERIC_WORDS)
        self._form, start, end = self._parse_form()
        self._condition = re.sub(MODAL_PATTERN, " ", rule[start:end])
        self._is_exclusive = bool(re.match("只有|唯有", rule[start:end]))
        self._has_location = bool(re.search("[里内中上]$", rule[start:end]))
        # Prose seldom restates a scope such as 筑基以下, which is a lack.
        self._is_scope_implicit = bool(re.search("以下|[未非无没]|^不", rule[start:end]))
        # A location or a time is part of the context wherever the rule states it, as in 不得在走廊里奔跑.
        spans = [(start, end)]
        if self._form is _Form.PROHIBITION:
            spans += (match.span() for match in re.finditer(r"在\w{1,6}?[里内中上时]", rule))
        time_spans = [match.span() for match in re.finditer(f"{_DAY}|{_NIGHT}", rule)]
        terms = [term for term in terms if not any(a < term.end and term.start < b for a, b in time_spans)]
        self._context = [term for term in terms if any(a <= term.start < b for a, b in spans)]
        self._trigger = [term for term in terms if term not in self._context]
        if not self._trigger:
            self._trigger, self._context = terms, []
        # A later clause usually explains the rule, as in 不会游泳，下水就沉.
        clause_end = re.compile(r"\W|$").search(rule, end if self._form is _Form.PROHIBITION else len(rule))
        self._action = [term for term in self._trigger if clause_end and term.start < clause_end.start()]
        self._terms = terms
        self._keywords = [Term(-1, -1, word) for word in keywords if word not in rule[start:end]]
        self._trigger += self._keywords
        self._has_time, self._is_time_required = bool(time_spans), any(start <= a < end for a, _ in time_spans)

    def _parse_form(self) -> tuple[_Form, int, int]:
        """Return the form of the rule, and the span of its context."""
        rule = self._rule
        if self._limit:
            return _Form.STATEMENT, 0, 0
        if match := re.search(_PRECONDITION, rule):
            return _Form.REQUIREMENT, match.start(), match.end()
        if match := re.search(PROHIBITION_PATTERN, rule):
            # In 飞不过 the verb is part of the action.
            return _Form.PROHIBITION, 0, match.start() - bool(re.fullmatch("不[^能得可许准会要]", match[0]))
        if match := re.search(_REQUIREMENT, rule):
            return _Form.REQUIREMENT, match.start(), len(rule)
        return _Form.STATEMENT, 0, 0

    def restrict_to(self, prose: str) -> bool:
        """Drop the triggers that `prose` lacks. Return whether any term occurs in it."""
        self._trigger = list(match_terms(self._trigger, prose))
        return bool(self._trigger or match_terms(self._context, prose) or (self._limit and self._limit[2] in prose))

    def _is_about_rule(self, passage: Passage) -> bool:
        """Return whether `passage` has more in common with the rule than one word, which may be a coincidence."""
        text = passage.text
        matches = match_terms([*self._trigger, *self._context], text)
        words = [term for term in matches if term.is_distinct_in(text)]
        terms = [term for term in matches if term not in self._keywords]
        if self._exceeds_limit(text):
            return True
        if not words:
            return False
        if self._form is _Form.PROHIBITION and self._context and not self._is_scope_implicit:
            return self._has_scope_and_action(passage, matches)
        is_unscoped = self._is_scope_implicit or not self._context
        # All keywords count as one word, and as none where they repeat a term.
        has_keyword = any(offset not in map(matches.get, terms) for offset in matches.values())
        return (
            (is_unscoped and compute_term_coverage(set(words) & set(terms), self._action) > _COMPLETE)
            or len(measure_phrases(terms)) + has_keyword > 1
            or not _collect_characters(self._terms).intersection(text) <= _collect_characters(matches)
            or bool(terms and re.search(f"{_EXEMPTION}|却已", text))
        )

    def _has_scope_and_action(self, passage: Passage, matches: dict[Term, int]) -> bool:
        """Return whether `passage` evokes both sides of a prohibition, each by a term or by an uncommon character."""
        scope = {offset for term, offset in matches.items() if term in self._context}
        actions = [term for term, offset in matches.items() if offset not in scope]
        is_literal = any(not (term.pattern or term in self._keywords) for term in actions)
        if not actions:
            return bool(scope and _collect_characters(self._action).intersection(passage.text))
        return bool(scope or _collect_characters(self._context).intersection(passage.text)) or (
            (self._has_location or is_literal)
            and any(not term.pattern for term in match_terms(self._context, passage.setting))
        )

    def _list_counts(self, text: str) -> list[int]:
        """Return each number in `text` that has the unit of the rule's limit."""
        if not self._limit:
            return []
        unit = next((u for u in ("[次回遍]", "[人名个位]", "[天日]") if self._limit[2] in u), self._limit[2])
        return [parse_number(count) for count in re.findall(f"({NUMBER_PATTERN})个?{unit}", text)]

    def _exceeds_limit(self, text: str) -> bool:
        return bool(self._limit and max(self._list_counts(text), default=0) > parse_number(self._limit[1]))

    def score_passage(self, passage: Passage) -> int:
        score = self._score_terms(passage)
        return score if score <= Score.HINTED or self._is_about_rule(passage) else Score.HINTED

    def _score_terms(self, passage: Passage) -> int:
        text = passage.text
        triggers, contexts = match_terms(self._trigger, text), match_terms(self._context, text)
        if self._limit and self._limit[2] in _SPECIFIC_UNITS and self._exceeds_limit(text):
            return Score.VIOLATED
        if (
            not contexts
            and all(term.text in _LIGHT_VERBS for term in triggers)
            and self._compute_coverage(list(triggers)) <= _COMPLETE
        ):
            return Score.NONE
        if re.search(f"{MODAL_PATTERN}|规[矩定]", text) and len(measure_phrases([*triggers, *contexts])) > 1:
            # The rule is restated, and a concession may introduce its violation.
            return Score.SUSPECTED if re.search("明知|还是|偏|可他|可她|却", text) else Score.NONE
        actual = [term for term, offset in triggers.items() if _is_actual(text, offset)]
        cue = 2 if re.search(_EXEMPTION, text) else bool(re.search(_CONTRAST, text))
        if triggers and re.search("冷却|间隔", self._rule) and re.search("再次|再度|又一次|连续|接连", text):
            return _score_mention(list(triggers), text) + 3
        match self._form:
            case _Form.PROHIBITION:
                score = self._score_prohibition(passage, actual, list(contexts), is_denied=bool(triggers))
            case _Form.REQUIREMENT:
                score = self._score_requirement(passage, actual, contexts)
            case _Form.STATEMENT:
                score = self._score_statement(passage, actual, list(triggers))
        return score + cue if score >= Score.HINTED else score

    def _score_prohibition(self, passage: Passage, actions: list[Term], scope: list[Term], *, is_denied: bool) -> int:
        text = passage.text
        if not actions:
            return _score_mention(scope, text) - 1 if scope or not is_denied else Score.OBEYED
        times = _compare_times(self._rule, passage)
        if times is False:
            return _score_timely(passage, actions)
        coverage, mention = self._compute_coverage(actions), _score_mention(actions, text)
        if not self._has_location and scope and all(f"在{term.text}" in text for term in scope):
            return Score.OBEYED  # the rule's subject is only where something else happens
        is_distinct = any(term.is_distinct_in(text) for term in actions)
        is_scope_named = any(term.is_distinct_in(text) for term in scope)
        is_scope_set = compute_term_coverage(match_terms(self._context, passage.setting), self._context) >= 0.5
        if self._context and not (is_scope_named or is_scope_set or self._is_scope_implicit):
            # The rule may still apply to an unnamed subject, but not in another location.
            return max(mention, Score.MENTIONED * (coverage > _COMPLETE and not self._has_location))
        if self._has_time and not times:
            return mention + is_scope_named
        if coverage > _COMPLETE:
            is_explicit = is_scope_named or (self._has_time and bool(re.search(f"{_DAY}|{_NIGHT}", text)))
            is_certain = is_distinct and (is_scope_set or not self._context)
            return Score.VIOLATED - 1 + is_explicit + is_certain
        return mention + 2 * is_scope_named + (is_scope_set or bool(times))

    def _score_requirement(self, passage: Passage, actions: list[Term], conditions: dict[Term, int]) -> int:
        if not actions:
            return Score.NONE
        mention, times = _score_mention(actions, passage.text), _compare_times(self._rule, passage)
        if times is not None and self._is_time_required:
            if times:
                return _score_timely(passage, actions)
            return Score.VIOLATED if conditions or not self._context else mention + 2
        if any(not _is_actual(passage.text, offset) for offset in conditions.values()):
            return mention + 2
        coverage = max(
            compute_term_coverage(conditions, self._context), compute_coverage(self._condition, passage.text)
        )
        if self._context and coverage > _COMPLETE:
            return Score.OBEYED
        nearby = match_terms(self._context, passage.text + passage.setting)
        if not mention or (self._context and max(coverage, compute_term_coverage(nearby, self._context)) > 0.4):
            return min(mention, Score.HINTED)
        is_complete = self._compute_coverage(actions) > _COMPLETE
        return mention + 2 * is_complete + (is_complete and self._is_exclusive)

    def _compute_coverage(self, matched: list[Term]) -> float:
        return 1.0 if any(term in self._keywords for term in matched) else compute_term_coverage(matched, self._action)

    def _score_statement(self, passage: Passage, actual: list[Term], mentioned: list[Term]) -> int:
        if self._limit and mentioned:
            if self._limit[2] in ("分钟", "炷香") and re.search("小时|钟头|时辰", passage.text):
                return Score.VIOLATED - 1
            if self._exceeds_limit(passage.text):
                return Score.VIOLATED
            if self._list_counts(passage.text):
                return Score.SUSPECTED if re.search("[又再]", passage.text) else Score.OBEYED
        nearby = list(match_terms(self._trigger, passage.text + passage.setting))
        if re.search(_NULLIFICATION, self._rule) and actual:
            times, mention = _compare_times(self._rule, passage), _score_mention(actual, passage.text)
            if times is False or re.search("[不没未无失瞎哑]", passage.text):
                return min(mention, Score.HINTED)
            is_complete = times or (not self._has_time and self._compute_coverage(nearby) > _COMPLETE)
            return Score.VIOLATED - 1 if is_complete and mention > Score.OBEYED else mention
        is_exempted = len(measure_phrases(nearby)) > 1 and re.search(_EXEMPTION, passage.text)
        if is_exempted:
            return Score.SUSPECTED + 1
        # A statement forbids nothing in particular, so a synonym of one of its words says little.
        return _score_mention(mentioned, passage.text) - all(term.pattern for term in mentioned)


def _collect_characters(terms: Iterable[Term]) -> frozenset[str]:
    return extract_characters("".join(term.text for term in terms))


def _score_mention(terms: list[Term], text: str) -> int:
    if not (terms := [term for term in terms if term.is_distinct_in(text)]):
        return Score.NONE
    return Score.MENTIONED + _is_specific(terms) + (len(measure_phrases(terms)) > 1)


def _score_timely(passage: Passage, actions: list[Term]) -> int:
    """Score an action at a time that its rule allows. Only a time in the sentence itself is certain."""
    is_stated = re.search(f"{_DAY}|{_NIGHT}|[点:：]", passage.text)
    return Score.OBEYED if is_stated else min(_score_mention(actions, passage.text), Score.HINTED)


def _is_specific(terms: list[Term]) -> bool:
    """Words of two characters coincide by chance, and longer ones seldom do."""
    return max(measure_phrases(term for term in terms if not term.pattern), default=0) > 2


def _is_actual(text: str, offset: int) -> bool:
    """Return whether the clause at `offset` affirms its action, rather than denying, supposing or intending it."""
    before, after = re.split(r"\W", text[:offset])[-1], re.split(r"\W", text[offset:])[0]
    is_negated = re.search("[不没未无别莫禁]", re.split(_AFFIRMATION, before)[-1])
    return not (is_negated or re.search(_HYPOTHETICAL, before) or re.search("不[了着动去开出得起成]|[没未]能", after))


def _compare_times(condition: str, passage: Passage) -> bool | None:
    """Return whether `passage` is at the time of day of `condition`, or None if either states none."""
    expected = [pattern for pattern in (_DAY, _NIGHT) if re.search(pattern, condition)]
    if len(expected) != 1:
        return None
    hours, stated_hours = (
        set(re.findall("([子丑寅卯辰巳午未申酉戌亥])时", text)) for text in (condition, passage.text)
    )
    if hours and stated_hours and not re.search("[前后至到]", condition):
        return not hours.isdisjoint(stated_hours)
    start, clock = (parse_story_time(text).minute for text in (condition, passage.text))
    if start and clock and re.search("[之以]后", condition) and clock > 6 * 60:
        return clock >= start
    for text in (passage.text, passage.setting):
        if actual := [pattern for pattern in (_DAY, _NIGHT) if re.search(pattern, text)]:
            return expected == actual if len(actual) == 1 else None
    return None

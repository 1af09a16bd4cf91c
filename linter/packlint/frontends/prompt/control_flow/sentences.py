"""Lowers one sentence to segments, cases and transfers."""

import re

from packlint.frontends.prompt.control_flow.cases import Case, CaseKind, Item, build_sequence
from packlint.frontends.prompt.control_flow.cues import compile_cues
from packlint.frontends.prompt.control_flow.labels import LabelTable
from packlint.frontends.prompt.control_flow.masking import MAX_SENTENCE_LENGTH
from packlint.frontends.prompt.control_flow.transfers import CLAUSE_BREAK, TransferFinder
from packlint.ir.regions import Exit, Jump, Loop, Outcome, Precondition, Resume, Retry, Segment

_CLAUSE_START = rf"(?:^|{CLAUSE_BREAK}|\b(?:and|but)\b)\s*(?:<connective>\s*)?"
_CONDITION_END = rf"{CLAUSE_BREAK}|\bthen\b|<consequence>"
_COORDINATOR = r"(?:[,，—]|\b(?:and|then)\b)(?=\s*\w)"
_ARROW = r"→|->|=>"
_MAX_NESTING = 6


class SentenceParser:
    def __init__(self, masked: str, labels: LabelTable) -> None:
        self._masked = masked
        self._labels = labels
        self._transfers = TransferFinder(masked, labels)

    def parse(self, start: int, end: int, outcome: Outcome | None = None, depth: int = 0) -> list[Item]:
        """Lower the sentence in the range. `outcome` is that of the enclosing case."""
        if not self._masked[start:end].strip(" \n.,:;。，：；"):
            return []
        if end - start > MAX_SENTENCE_LENGTH or depth > _MAX_NESTING:
            return [Segment(start, end)]
        for parse_form in (self._parse_otherwise, self._parse_verdict, self._parse_condition, self._parse_order):
            if items := parse_form(start, end, outcome, depth + 1):
                return items
        transfers = self._transfers.find_transfers(start, end, handles_failure=outcome == Outcome.FAILURE)
        return [Segment(start, end), *transfers]

    def _search(self, template: str, start: int, end: int) -> re.Match[str] | None:
        """Search a copy of the range, in which `^` matches at `start`. Offsets in the match are relative to it."""
        return compile_cues(template).search(self._masked[start:end])

    def classify_outcome(self, start: int, end: int) -> Outcome | None:
        match = self._search(r"(<failure>)|<success>", start, end)
        if not match:
            return None
        is_inverted = self._search(r"\b(?:unless|except)\b|除非", start, end)
        return Outcome.FAILURE if bool(match[1]) != bool(is_inverted) else Outcome.SUCCESS

    def build_case(self, kind: CaseKind, start: int, end: int, body: list[Item]) -> Case:
        case = Case(kind, start, end, body, self.classify_outcome(start, end))
        case.is_universal = bool(case.outcome and self._search("<universal>", start, end))
        return case

    def _parse_otherwise(self, start: int, end: int, outcome: Outcome | None, depth: int) -> list[Item]:
        match = self._search(rf"(?:^|{CLAUSE_BREAK})\s*(<otherwise>)", start, end)
        if not match:
            return []
        first, last = start + match.start(1), start + match.end(1)
        before = self.parse(start, first, outcome, depth)
        return [*before, Case(CaseKind.OTHERWISE, first, last, self.parse(last, end, outcome, depth))]

    def _parse_verdict(self, start: int, end: int, outcome: Outcome | None, depth: int) -> list[Item]:
        """Lower a statement about failure that has no "if": "the tests must pass", "push even if they fail"."""
        match = self._search(r"(<ignored_failure>)|<gate>", start, end)
        if not match or outcome == Outcome.FAILURE or self._search(r"^\s*<condition>", start, end):
            return []
        first, last = start + match.start(), start + match.end()
        prefix = compile_cues(CLAUSE_BREAK).split(self._masked[start:first])[-1]
        is_negated = bool(compile_cues("<negation>").search(prefix))
        if is_negated and not match[1] and not self._search(r"^(?:until|till|only)", first, last):
            return []
        transfers = self._transfers.find_transfers(start, end, handles_failure=True)
        is_ignored = bool(match[1]) and not is_negated and not any(isinstance(item, Exit) for item in transfers)
        verdict = (Resume if is_ignored else Exit)(first, last)
        case = Case(CaseKind.OPTIONAL, first - len(prefix), last, [verdict], Outcome.FAILURE)
        case.is_universal, case.is_leading = bool(self._search("<universal>", case.start, last)), False
        # In "Push only after the tests pass", the gate precedes the step in the same clause.
        if self._search(r"^only", first, last):
            return [Segment(first, end), case, Segment(start, first)]
        if self._search(r"才|方可|再|后|\bbefore\b", first, end) or is_ignored:
            return [Segment(start, last), case, *self.parse(last, end, outcome, depth)]
        return [Segment(start, end), case]

    def _parse_condition(self, start: int, end: int, outcome: Outcome | None, depth: int) -> list[Item]:
        if bounds := self._find_leading_condition(start, end):
            first, last = bounds
            case = self.build_case(CaseKind.CONDITION, first, last, [])
            case.prelude.append(Segment(first, last))
            case.body += self.parse(last, end, case.outcome or outcome, depth)
            if self._search(r"^\s*(?:unless|除非)", first, last) and not case.outcome:
                case.kind = CaseKind.OPTIONAL
            return [*self.parse(start, first, outcome, depth), case]
        for match in compile_cues("(<optional>)|<condition>").finditer(self._masked, start, end):
            if not match[1] and self._search(r"<indirect_question>\s*$", start, match.start()):
                continue
            if match[1] and not self._is_optional_marker(start, match, end):
                continue
            return self._parse_trailing_condition(start, match, end, depth)
        return []

    def _is_optional_marker(self, start: int, match: re.Match[str], end: int) -> bool:
        """Return False for an adjective, as in "pass the optional flag"."""
        is_adjective = match[0].lower() in ("optional", "可选") and self._search(r"^\s*[\w\ue000]", match.end(), end)
        is_subordinate = match[0].lower().startswith("you") and not self._search(
            rf"{_CLAUSE_START}$", start, match.start()
        )
        return not (is_adjective or is_subordinate)

    def _find_leading_condition(self, start: int, end: int) -> tuple[int, int] | None:
        """Return the range of the first condition that precedes its consequence."""
        opener = self._search(
            rf"{_CLAUSE_START}(<condition>)|^\s*(?:<connective>\s+)?(<leading_condition>)", start, end
        )
        if opener:
            group = 1 if opener[1] is not None else 2
            first, content_start = start + opener.start(group), start + opener.end(group)
            closer = self._search(rf"{_CONDITION_END}|(?=<exit>|<skip>|<jump>)", content_start, end)
            while closer and self._search(r"^\s*(?:or|and)\s+<condition>", content_start + closer.end(), end):
                content_start += closer.end()  # "if A, or if B" is one condition
                closer = self._search(rf"{_CONDITION_END}|(?=<exit>|<skip>|<jump>)", content_start, end)
            if closer:
                last = content_start + closer.end()
                is_lead_in = self._masked[first:end].rstrip().endswith((":", "："))
                if is_lead_in or self._search(r"[\w\ue000]", last, end):
                    return first, last
        # Without a conjunction: "Tests fail → stop", "不通过就停", "小改动则跳到第 3 步".
        implicit = self._search(
            rf"(?:^|(?<=[，：]))(?:[^，：,]{{0,40}}?(?:<failure>\s*(?:{_ARROW}|:)|(?=[^\x00-\x7f])<failure>(?:了|的话)?"
            rf"(?:<consequence>|[，：]|{_ARROW}|(?=<connective>|<exit>|<refusal>|<resume>|<retry>)))"
            rf"|[^，：,]{{1,60}}?(?:<consequence>|{_ARROW})(?=\s*(?:<connective>)?(?:<exit>|<jump>|<skip>)))",
            start,
            end,
        )
        if not implicit or compile_cues(r"(?s)<exit>.*\s<condition>").search(implicit[0]):  # "Stop if a check fails:"
            return None
        return start + implicit.start(), start + implicit.end()

    def _parse_trailing_condition(self, start: int, match: re.Match[str], end: int, depth: int) -> list[Item]:
        first = match.start()
        # A coordinator directly before the condition does not match, because the search ends at `first`.
        coordinators = list(compile_cues(_COORDINATOR).finditer(self._masked, start, first))
        body_start = coordinators[-1].end() if coordinators else start
        closer = compile_cues(r",\s*(?:and|then|but)\b|\bthen\b|—").search(self._masked, match.end(), end)
        last = closer.start() if closer else end
        if match[1] and not self._search(r"[\w\ue000]", body_start, first):  # "Optionally, run X"
            case = Case(CaseKind.OPTIONAL, first, match.end(), self.parse(match.end(), end, None, depth))
            return [*self.parse(start, first, None, depth), case]
        if self._transfers.find_transfers(start, body_start) and not self._search(r"\ue000", start, body_start):
            body_start = start  # "Stop and report if it fails"
        case = self.build_case(CaseKind.OPTIONAL if match[1] else CaseKind.CONDITION, first, last, [])
        case.is_leading = False
        case.body += self.parse(body_start, first, case.outcome, depth)
        # In Chinese, and after "you may", the marker precedes the verb.
        (case.body if match[1] or not match[0].isascii() else case.prelude).append(Segment(first, last))
        if case.outcome == Outcome.SUCCESS and self._search("<negation>", body_start, first):
            case.outcome = None
        return [*self.parse(start, body_start, None, depth), case, *self.parse(last, end, None, depth)]

    def _parse_order(self, start: int, end: int, outcome: Outcome | None, depth: int) -> list[Item]:
        def build_precondition(subject: tuple[int, int], body: tuple[int, int]) -> list[Item]:
            items = self.parse(*body, outcome, depth)
            transfers = [item for item in items if isinstance(item, (Exit, Jump, Retry, Resume))]
            sequence = build_sequence(self._masked, (item for item in items if item not in transfers))
            reference = self._labels.find_numbers(*subject)
            target = reference.targets[0] if reference and reference.targets else None
            return [Precondition(*subject, sequence, target), Segment(*subject), *transfers]

        leading = rf"^\s*(?:<connective>\s+)?<before>.*?{CLAUSE_BREAK}|^[^，]{{1,80}}?<before_suffix>[，,：:]?"
        if (match := compile_cues(f"(?s){leading}").search(self._masked[start:end])) and "在此" not in match[0]:
            return build_precondition((start, start + match.end()), (start + match.end(), end))
        if match := self._search(r"(?<=\S)\s+<before>", start, end):
            return build_precondition((start + match.start() + 1, end), (start, start + match.start()))
        match = self._search(r"[\w\ue000][\s,，]*(<after>)(?=.*[\w\ue000])", start, end)
        if match and not self._search(r"(?:<connective>|<after>)[\s,]*$", start, start + match.start(1)):
            middle = start + match.start(1)
            coordinators = list(compile_cues(r",\s*(?:and|then)\b|\bthen\b").finditer(self._masked, start, end))
            first = max((found.end() for found in coordinators if found.end() <= middle), default=start)
            last = min((found.start() for found in coordinators if found.start() > middle), default=end)
            if not self._search(r"^(?:after\s+(?:that|which|this)|once\s*(?:\W|more|again|per))", middle, end):
                parts = [self.parse(*part, outcome, depth) for part in ((start, first), (first, middle), (last, end))]
                return [*parts[0], Segment(middle, last), *parts[1], *parts[2]]
        if match := self._search(rf"^\s*<loop>.*?{CLAUSE_BREAK}", start, end):
            header = Segment(start, start + match.end())
            body = build_sequence(self._masked, [header, *self.parse(header.end, end, outcome, depth)])
            return [Loop(header.start, header.end, body)]
        return []

"""Lowers the blocks of one Markdown file to a tree of regions."""

from packlint.frontends.prompt.control_flow.cases import Case, CaseKind, Item, build_sequence
from packlint.frontends.prompt.control_flow.cues import compile_cues, fold_cue_text
from packlint.frontends.prompt.control_flow.labels import LabelTable
from packlint.frontends.prompt.control_flow.masking import MAX_SENTENCE_LENGTH, iter_sentences, mask_text
from packlint.frontends.prompt.control_flow.outline import (
    OutlineNode,
    build_outline,
    is_standalone_label,
    starts_with_bold_label,
)
from packlint.frontends.prompt.control_flow.scope import is_outside_condition
from packlint.frontends.prompt.control_flow.sentences import SentenceParser
from packlint.frontends.prompt.control_flow.shell import lower_shell
from packlint.ir.facts import ACTIVE_MODALITIES, Fence
from packlint.ir.regions import Exit, Jump, Loop, Outcome, Precondition, Resume, Retry, Segment, Sequence
from packlint.syntax.markdown import Block, Excerpt

_TITLE_NUMBER = r"\s*(?:(?:<step>\s*|第\s*)?[\d一二三四五六七八九十][\w.]{0,5}\s*步?[\s.:：、)—-]+)?"
_ROUTE_LABEL = r"[^,，.。]{1,80}?(?:→|->|=>)"
# A condition that a list completes, as in "Stop if:" and "Stop when any of these holds:".
_OPEN_CONDITION = (
    r"\b(?:if|when|unless)(?:\s+(?:any|one|either|all)\s+of\s+(?:these|the\s+following)(?:\s+\w+){0,3})?\s*:$"
)
# A condition on the items of a list, as in "if any of these checks fails".
_LISTED_CONDITION = r"\b(?:any|one|either|all|each)\b.*\b(?:these|following|below)\b|以下|下列|下面"
_ANSWER_CONDITION = r"^<condition>\s*(?:yes|no|so|not|是|否|不是|有|没有)\s*[:：]$"
_FORWARD_REFERENCE = r"\s*<condition>\s*(?:(?:any of\s+)?the\s+(?:following|commands?\s+below)\b|以下|下面|下列)"


def extract_regions(text: str, blocks: list[Block], fences: list[Fence]) -> Sequence:
    """Return the control structure of the Markdown `text`, given its `blocks` and its classified `fences`."""
    cased = mask_text(text, blocks)
    masked = fold_cue_text(cased)
    root = build_outline(text, masked, blocks)
    lowering = _OutlineLowering(text, cased, masked, SentenceParser(masked, LabelTable(text, masked, root)), fences)
    return build_sequence(masked, [Segment(0, 0), *lowering.lower_children(root, None)])


def may_be_case_title(title: str) -> bool:
    """Return False if a section with `title` is certainly no arm of a branch. It takes a fraction of a full parse."""
    if "`" in title or "[" in title:  # masking inlines takes their offsets
        return True
    # Every cue from which `_lower_section` or `_mark_routes` makes a section a case.
    cues = "<otherwise>|<alternative>|<condition>|<leading_condition>|<optional>|<skip>|<mode>"
    return bool(compile_cues(cues).search(fold_cue_text(mask_text(title, []))))


class _OutlineLowering:
    def __init__(self, text: str, cased: str, masked: str, parser: SentenceParser, fences: list[Fence]) -> None:
        self._text = text
        self._cased = cased  # `masked` in its original case, on which sentence boundaries depend
        self._masked = masked
        self._parser = parser
        self._shell_starts = {fence.start for fence in fences if fence.is_shell and fence.when in ACTIVE_MODALITIES}

    def _matches(self, template: str, block: Block) -> bool:
        end = min(block.end, block.start + MAX_SENTENCE_LENGTH)
        return bool(compile_cues(template).search(self._masked[block.start : end].strip()))

    def lower_children(self, parent: OutlineNode, outcome: Outcome | None) -> list[Item]:
        lowered = [self._lower_node(node, outcome) for node in parent.children]
        self._mark_routes(parent, lowered)
        self._extend_labels(parent.children, lowered)
        items: list[Item] = []
        for node_items in lowered:
            # An "otherwise" continues only the block directly before it.
            if node_items and len(node_items) > 1 and not isinstance(node_items[-1], Case):
                node_items.append(Sequence(()))
            items += node_items
            if len(node_items) == 1 and isinstance(node_items[0], Segment):
                items.append(Sequence(()))
        return items

    def _lower_node(self, node: OutlineNode, outcome: Outcome | None) -> list[Item]:
        block = node.block
        assert block
        if block.kind == "fence":
            is_shell = block.start in self._shell_starts and block.content_ranges
            commands = lower_shell(Excerpt(self._text, block.content_ranges)) if is_shell else []
            return [Segment(block.start, block.end), *commands, *self.lower_children(node, outcome)]
        if self._introduces_counterexamples(node, block):
            return [Segment(node.start, node.end)]
        if block.kind == "heading":
            return self._lower_section(node, block)
        if block.kind == "row":
            return self._lower_row(block)
        if block.kind == "header":
            return [Segment(block.start, block.end)]
        return self._lower_paragraph(node, block, outcome)

    def _introduces_counterexamples(self, node: OutlineNode, block: Block) -> bool:
        is_title = block.kind == "heading" and block.level == 1
        return bool(node.children) and not is_title and self._matches(r"^(?:\w+\s+)?<counterexample>[\s\W]*$", block)

    def _lower_section(self, node: OutlineNode, heading: Block) -> list[Item]:
        title = Segment(heading.start, heading.end)
        kind = None
        if heading.level == 1 and heading.previous is None:
            pass
        elif self._matches(rf"^{_TITLE_NUMBER}<otherwise>", heading):
            kind = CaseKind.OTHERWISE
        elif self._matches(rf"^{_TITLE_NUMBER}<alternative>", heading):
            kind = CaseKind.ALTERNATIVE
        elif self._matches(rf"^{_TITLE_NUMBER}(?:<condition>|<leading_condition>)", heading):
            kind = CaseKind.CONDITION
        elif self._matches(rf"[,:：，—]\s*(?:<optional>\W*$|<condition>|<skip>)|^{_TITLE_NUMBER}<optional>", heading):
            kind = CaseKind.OPTIONAL
        if kind:
            case = self._parser.build_case(kind, heading.start, heading.end, [title])
            if kind != CaseKind.CONDITION:
                case.outcome = None
            case.body += self.lower_children(node, case.outcome)
            return [case]
        body = self.lower_children(node, None)
        if self._matches(rf"^{_TITLE_NUMBER}(?:<before>|.*(?:<before_suffix>|[^当目]前$))", heading):
            return [Precondition(heading.start, heading.end, build_sequence(self._masked, [title, *body]))]
        if self._matches(rf"^{_TITLE_NUMBER}<loop>", heading):
            return [Loop(heading.start, heading.end, build_sequence(self._masked, [title, *body]))]
        return [title, build_sequence(self._masked, body)]

    def _lower_row(self, row: Block) -> list[Item]:
        header = row.header
        if not (header and len(row.cells) > 1 and self._matches("<condition_column>", header.cells[0])):
            return [Segment(row.start, row.end)]
        case = self._parser.build_case(CaseKind.CONDITION, row.cells[0].start, row.cells[0].end, [])
        case.body.append(Segment(row.start, row.cells[0].end))
        for cell in row.cells[1:]:
            case.body += self._lower_sentences(cell.start, cell.end, case.outcome)
        return [case]

    def _lower_sentences(self, start: int, end: int, outcome: Outcome | None, *, has_label: bool = False) -> list[Item]:
        items: list[Item] = []
        open_case: Case | None = None
        for first, last in iter_sentences(self._cased, start, end):
            parsed = self._parser.parse(first, last, outcome)
            if parsed and isinstance(parsed[0], Case) and parsed[0].kind == CaseKind.OTHERWISE:
                has_label = False
            if open_case and (has_label or not any(isinstance(item, Case) for item in parsed)):
                continuation = self._parser.parse(first, last, open_case.outcome) if open_case.outcome else parsed
                # "If it fails, report the error. Do not continue."
                verdicts = (Exit, Jump) if self._ignores_failure(open_case) else (Exit, Jump, Retry)
                has_verdict = any(isinstance(item, verdicts) for item in continuation)
                if has_label or (has_verdict and not open_case.is_terminated):
                    is_overridden = has_verdict and not has_label
                    open_case.body = [
                        item for item in open_case.body if not (is_overridden and isinstance(item, Resume))
                    ]
                    open_case.body += continuation
                    continue
            has_label = has_label and not items
            items += parsed
            open_case = parsed[-1] if parsed and isinstance(parsed[-1], Case) else None
        return items

    def _ignores_failure(self, case: Case) -> bool:
        """Return True if `case` says to continue, and does not only say to record the failure."""
        resumes = (item for item in case.body if isinstance(item, Resume))
        return any(not compile_cues("<report_only>").match(self._masked, item.start, item.end) for item in resumes)

    def _lower_paragraph(self, node: OutlineNode, block: Block, outcome: Outcome | None) -> list[Item]:
        if self._matches(r"^<alternative>", block):
            body = self._lower_sentences(block.start, block.end, outcome) + self.lower_children(node, outcome)
            line_end = next(iter_sentences(self._cased, block.start, block.end))[1]
            return [Case(CaseKind.ALTERNATIVE, block.start, line_end, body)]
        has_label = starts_with_bold_label(self._text, block) or bool(block.marker == "bullet")
        has_label = has_label and self._matches(r"^(?:<condition>|<otherwise>)", block)
        items = self._lower_sentences(block.start, block.end, outcome, has_label=has_label)
        if not items or not node.children:
            return items + self.lower_children(node, outcome)
        last = items[-1]
        is_lead_in = not self._masked[block.start : block.end].rstrip().endswith((".", "。"))
        if isinstance(last, Case) and last.is_terminated and self._matches(_OPEN_CONDITION, block):
            last.prelude += (Segment(child.start, child.end) for child in node.children)
            return items
        if (
            isinstance(last, Case)
            and is_lead_in
            and (self._tests_children(last, node, len(items) == 1) or self._qualifies_command(last, node, block))
        ):
            return [*items[:-1], *self.lower_children(node, outcome), last]  # "Run the gate, and stop if it fails:"
        if isinstance(last, Case) and (is_lead_in or (len(items) == 1 and last.is_leading and block.marker)):
            last.body += self.lower_children(node, last.outcome or outcome)
            return items
        children = self.lower_children(node, outcome)
        for index, item in enumerate(items[-2:] if is_lead_in else (), max(len(items) - 2, 0)):
            if isinstance(item, (Loop, Precondition)):
                items[index] = item._replace(body=build_sequence(self._masked, [*item.body.children, *children]))
                return items
        return items + children

    def _tests_children(self, case: Case, node: OutlineNode, is_only_item: bool) -> bool:
        """Return True if the children of `node` are what the condition of `case` tests, and not its consequence."""
        first_child = node.children[0].block
        has_command = bool(first_child and first_child.start in self._shell_starts)
        if has_command and compile_cues(_FORWARD_REFERENCE).match(self._masked, case.start, case.end):
            return True
        if not case.is_terminated:
            return False
        if compile_cues(_LISTED_CONDITION).search(self._masked, case.start, case.end):
            return True
        if case.outcome == Outcome.FAILURE:
            return not (case.is_leading and is_only_item)
        return has_command and not case.is_leading

    def _qualifies_command(self, case: Case, node: OutlineNode, lead_in: Block) -> bool:
        """Return True if `case`, at the end of `lead_in`, does not govern the shell block that follows."""
        fence = node.children[0].block
        if not fence or fence.start not in self._shell_starts or case.kind == CaseKind.OTHERWISE:
            return False
        *_, sentence = iter_sentences(self._cased, lead_in.start, lead_in.end)
        return is_outside_condition(self._text, self._masked, sentence, case, self._text[fence.start : fence.end])

    def _mark_routes(self, parent: OutlineNode, lowered: list[list[Item]]) -> None:
        """Convert the siblings that are alternatives only as a set: a routing list, or one section for each mode."""
        if len(parent.children) < 2:
            return
        is_choice = bool(parent.block and not parent.is_section and self._matches("<choice>", parent.block))
        routes = []
        for index, node in enumerate(parent.children):
            block = node.block
            assert block
            if lowered[index] and isinstance(lowered[index][0], Case):
                continue
            is_mode = node.is_section and self._matches(r"\w\s*<mode>\W*$", block)
            # "Step 2: Ask for the mode" and "Step 4: Enter plan mode" are a sequence, unlike steps 5a and 5b.
            is_mode = is_mode and not self._matches(r"^(?:<step>\s*\d+(?![\d.]*[a-z])|第\s*\w{1,3}\s*步)", block)
            is_route = block.marker == "bullet" and self._matches(f"^{_ROUTE_LABEL}", block)
            if is_mode or is_route or (is_choice and block.marker):
                routes.append((index, block))
        for index, block in routes if len(routes) > 1 else ():
            label = compile_cues(r"[^\n]{1,80}?(?=→|->|=>|[:：—]|\n|$)").match(self._masked, block.start, block.end)
            kind = CaseKind.ALTERNATIVE if is_choice or block.kind == "heading" else CaseKind.CONDITION
            lowered[index] = [Case(kind, block.start, label.end() if label else block.end, lowered[index])]

    def _is_dependent_lead_in(self, node: OutlineNode) -> bool:
        """Return True if `node` is "If yes:" or "If no:" with its own block, which tests the step before it."""
        block = node.block
        assert block
        is_plain = bool(node.children) and not starts_with_bold_label(self._text, block)
        return is_plain and self._matches(_ANSWER_CONDITION, block)

    def _extend_labels(self, nodes: list[OutlineNode], lowered: list[list[Item]]) -> None:
        """Move the blocks after a label such as "**If it is a fork:**" into its case."""
        labels = [
            index
            for index, (node, items) in enumerate(zip(nodes, lowered, strict=True))
            if node.block and not node.block.marker and items and isinstance(items[0], Case) and not node.is_section
        ]
        labels = [index for index in labels if not self._is_dependent_lead_in(nodes[index])]
        for index, next_index in zip(labels, [*labels[1:], None], strict=False):
            if not lowered[index]:
                continue  # it was moved into the case of the previous label
            block, case = nodes[index].block, lowered[index][0]
            assert block
            assert isinstance(case, Case)
            if block.kind != "paragraph" or len(lowered[index]) > 1 or not is_standalone_label(self._text, block):
                continue
            case.is_label = True
            next_block = nodes[next_index].block if next_index else None
            is_closed = next_block and all(starts_with_bold_label(self._text, label) for label in (block, next_block))
            stop = next_index if next_index and is_closed else index + 1 + (not nodes[index].children)
            for following in range(index + 1, min(stop, len(nodes))):
                if nodes[following].is_section:
                    break
                case.body += self._lower_node(nodes[following], case.outcome)
                lowered[following] = []

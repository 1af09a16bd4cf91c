"""Recognizes text that illustrates or points elsewhere, and that the model does not execute."""

import re
from bisect import bisect_right

from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.ir.facts import Heading
from packlint.project.document import AGENT, REFERENCE, Document, find_enclosing_fence
lazy from packlint.analysis.text_context import get_lead_in_text, split_line

_NEGATIVE = r"wrong|bad|incorrect|broken|invalid|anti-?pattern|don['’]t(?: do this)?|do not do this|never do this|avoid"
_POSITIVE = r"correct|right|good|better|fixed|instead|do(?: this)?|ok"
_LABEL_END = r"(?: (?:example|way|usage|approach|pattern|form))?[*_ ]*(?:[:：(（!—–]|- |\.?$)"
_VERDICT = compile_lazily(
    rf"(?im)^[ \t#/*_>-]*(?:(?P<negative>[❌✗✘🚫]|(?:{_NEGATIVE}|错误(?:示例|写法|做法|用法)?|反例){_LABEL_END}"
    rf"|(?-i:WRONG|BAD)\b)"
    rf"|[✅✓✔]|(?:{_POSITIVE}|正确\w*|正例){_LABEL_END}|(?-i:CORRECT|RIGHT|GOOD)\b)"
)
_COUNTEREXAMPLE_TITLE = compile_lazily(
    r"(?i)(?<!and )(?<!vs )(?<!vs\. )(?<![&/] )(?<!/)\b(?:bad|wrong|incorrect|broken|invalid) (?:\w+ )?examples?\b"
    r"|\bwhat not to do\b|^\W*(?:错误示例|反例)"
)
_SAMPLE_README = compile_lazily(r"(?i)(?:example|sample|template).readme|readme.(?:example|sample|template)")
_COMMENT = compile_lazily(r"(?<!\S)(?:#|// )[^\n]*")
_USAGE_ERROR = compile_lazily(
    r"(?i)error: (?:the following arguments|unrecognized arg|argument |invalid choice|missing"
    r"|no such (?:option|command))"
    r"|#[^\w\n]*(?:error\b|fails\b|报错)|usage error"
)
_FAILURE_LEAD_IN = compile_lazily(
    r"(?i)\W*(?:(?:this|the following)(?: \w+)? (?:fails|will fail|errors|is rejected)\b(?! if| when| unless)"
    r"|(?:下面|以下|这样|这条)[^，。]{0,8}会(?:报错|失败))"
)
_OUTPUT_END = compile_lazily(r"\n(?![ \t]*(?:#|usage:|\S+ error:|error:|\n?```|\n?\w*[ ]?(?:output|输出)))")
_EXAMPLE_COLUMN = compile_lazily(r"(?i)\b(?:examples?|samples?|e\.g)\b|示例|例子|举例|範例")
_PROCEDURE_TITLE = compile_lazily(
    r"(?i)\b(?:steps?|phases?|stages?|process|procedure|instructions|workflow|protocol|tasks?|your|when invoked)\b"
    r"|^\W*\d|步|阶段|流程|执行|任务"
)
_EXAMPLE_TITLE = compile_lazily(r"(?i)\b(?:examples?|exemplars?)\b|示例|例子|举例|範例")
_CATALOGUE_TITLE = compile_lazily(
    r"(?i)\b(?:(?:sub-?)?commands?|cli|api) (?:reference|equivalents|catalog(?:ue)?)\b|\bcheat ?sheet"
    r"|命令(?:参考|一览)|速查"
)
_EXAMPLE_TAG = compile_lazily(r"(?<!`)<(/?)examples?\b[^<>\n]*>")
_CELL_SEPARATOR = compile_lazily(r"(?<!\\)\|")
_SEE_ALSO = compile_lazily(
    r"(?i)[\W\d_]*(?:see also|related\b|further reading|additional reading|另见|另请参|参见|相关|延伸阅读)"
)
_REFERENCE_LIST_TITLE = compile_lazily(
    r"(?i)[\W\d_]*(?:(?:(?:additional|other|more|useful|key|external|supporting|cross)[ -])?"
    r"(?:references?(?: (?:materials?|files|docs|documents|documentation))?|resources|links|documentation)"
    r"|参考(?:资料|文档|文件|链接)?)\W*"
)
_LIST_ENTRY_PREFIX = compile_lazily(r"\s*(?:[-*+|]|\d+\.) (?:[^:：|`]{1,60}[:：|])?[\s*`]*(?:\[[^\]]*\]\()?")
_READ_CUE = compile_lazily(
    r"(?i)\b(?:read|load|consult|open|follow|use|run|apply|required|before|when)\b|读|加载|遵循|运行"
)
_SEE_CUE = compile_lazily(r"(?i)(?:\b(?:see|refer to|cf\.)|见|参考|参照)(?: the)?[\s`\"“「\[*:：]*(?:[^\]]*\]\()?$")
_PARENTHETICAL_POINTER = compile_lazily(r"(?i)[(（][^()（）]*(?:\bsee(?: also)?|\bcf\.|见)\W*$")
_POINTER_CUE = compile_lazily(
    r"(?i)(?:[(（]\s*(?:see|cf\.|per)|\b(?:documented|described|defined|implemented|lives?) (?:in|at)|[(（]详?见)\W*$"
)


def is_sample_document(document: Document) -> bool:
    """Return whether `document` is a sample README, whose commands run the programs of another project."""
    return document.kind == REFERENCE and bool(_SAMPLE_README.search(document.path.rpartition("/")[2]))


def is_counterexample(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a code block whose nearest label or comment marks it as incorrect.

    Without a label, the title of its section or of `document` decides.
    """
    fence = find_enclosing_fence(document, offset)
    if not fence:
        return False
    line_end = offset + len(split_line(document, offset, offset)[1])
    comments = _COMMENT.findall(document.text, max(fence.start, offset - 2000), line_end)
    labels = "\n".join([get_lead_in_text(document, fence).rpartition("\n")[2], *comments])
    verdicts = list(_VERDICT.finditer(labels))
    if verdicts:
        return bool(verdicts[-1]["negative"])
    section_title = get_section_title(document, offset)
    if (verdict := _VERDICT.match(section_title)) and not verdict["negative"]:
        return False
    titles = [heading.title for heading in document.facts.headings[:1] if heading.level == 1]
    return any(map(_COUNTEREXAMPLE_TITLE.search, (*titles, section_title)))


def is_shown_with_usage_error(document: Document, offset: int) -> bool:
    """Return whether the command at `offset` is introduced as failing, or is followed by the error that it prints."""
    fence = find_enclosing_fence(document, offset)
    if not fence:
        return False
    if _FAILURE_LEAD_IN.match(get_lead_in_text(document, fence).strip().rpartition("\n")[2]):
        return True
    following = document.text[offset : offset + 600]
    output_end = _OUTPUT_END.search(following)
    return bool(_USAGE_ERROR.search(following[: output_end.start()] if output_end else following))


def is_in_example_column(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a table column whose title says that it holds examples."""
    prefix = split_line(document, offset, offset)[0]
    if not prefix.lstrip().startswith("|"):
        return False
    block = document.text[max(offset - 20_000, 0) : offset].rpartition("\n\n")[2]
    header = next((line for line in block.split("\n") if line.lstrip().startswith("|")), "")
    index = len(_CELL_SEPARATOR.findall(prefix))
    return any(map(_EXAMPLE_COLUMN.search, _CELL_SEPARATOR.split(header)[index : index + 1]))


def _count_headings_before(document: Document, offset: int) -> int:
    return bisect_right(document.facts.headings, offset, key=lambda heading: heading.start)


def _find_heading(document: Document, offset: int) -> Heading | None:
    count = _count_headings_before(document, offset)
    return document.facts.headings[count - 1] if count else None


def get_section_title(document: Document, offset: int) -> str:
    return heading.title if (heading := _find_heading(document, offset)) else ""


@once
def _list_title_chains(document: Document) -> list[list[str]]:
    """Return the titles that enclose the text before the first heading, and the text after each heading."""
    titles_by_level: dict[int, str] = {}
    chains: list[list[str]] = [[]]
    for heading in document.facts.headings:
        if heading.level > 1:  # level 1 is the title of the document
            titles_by_level = {level: title for level, title in titles_by_level.items() if level < heading.level}
            titles_by_level[heading.level] = heading.title
        chains.append(list(titles_by_level.values()))
    return chains


def _list_enclosing_titles(document: Document, offset: int) -> list[str]:
    return _list_title_chains(document)[_count_headings_before(document, offset)]


def is_in_example_section(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a section, or a subsection of one, whose title says that it holds examples."""
    return is_in_section_titled(document, offset, _EXAMPLE_TITLE)


def is_in_command_catalogue(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a section that lists the available commands, and orders none of them."""
    return is_in_section_titled(document, offset, _CATALOGUE_TITLE)


def is_in_section_titled(document: Document, offset: int, pattern: re.Pattern[str]) -> bool:
    """Return whether `pattern` matches in the title of a section that encloses `offset`."""
    return any(map(pattern.search, _list_enclosing_titles(document, offset)))


def is_in_procedure(document: Document, offset: int) -> bool:
    """Return whether `offset` precedes all sections, or a title above it is numbered or names a procedure."""
    titles = _list_enclosing_titles(document, offset)
    return not titles or any(map(_PROCEDURE_TITLE.search, titles))


def is_in_example_element(document: Document, offset: int) -> bool:
    """Return whether `offset` is between `<example>` and `</example>`."""
    tags = _EXAMPLE_TAG.findall(document.text, document.body_start, offset)
    return tags[-1:] == [""] and "</example" in document.text[offset:]


def is_in_quotation(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a block quote, or between quotation marks on its line."""
    before = split_line(document, offset, offset)[0]
    return before.lstrip().startswith(">") or before.count('"') % 2 == 1 or before.count("“") > before.count("”")


def is_see_also(document: Document, offset: int) -> bool:
    """Return whether `offset` is in a "See Also" section or line."""
    return any(map(_SEE_ALSO.match, (get_section_title(document, offset), split_line(document, offset, offset)[0])))


def is_list_entry(document: Document, offset: int) -> bool:
    """Return whether the path at `offset` starts a list item or a table row, or follows its label."""
    return bool(_LIST_ENTRY_PREFIX.fullmatch(split_line(document, offset, offset)[0]))


def is_reference_list_entry(document: Document, offset: int) -> bool:
    """Return whether the path at `offset` is an entry of a list such as "References" that no text orders to be read."""
    heading = _find_heading(document, offset)
    if not heading or not _REFERENCE_LIST_TITLE.fullmatch(heading.title):
        return False
    before, after = split_line(document, offset, offset)
    section_lines = document.text[heading.start : offset - len(before)].split("\n")
    lead_in = "\n".join(line for line in section_lines if not _LIST_ENTRY_PREFIX.match(line))
    return bool(_LIST_ENTRY_PREFIX.fullmatch(before)) and not _READ_CUE.search(f"{lead_in}\n{before}{after}")


def is_aside(document: Document, offset: int) -> bool:
    """Return whether the path at `offset` only says where something is documented, as in "(see `a.md`)"."""
    return bool(_POINTER_CUE.search(split_line(document, offset, offset)[0][-60:]))


def is_parenthetical_pointer(document: Document, offset: int) -> bool:
    """Return whether the path at `offset` follows "see" inside parentheses."""
    return bool(_PARENTHETICAL_POINTER.search(split_line(document, offset, offset)[0][-80:]))


def is_see_pointer(document: Document, offset: int) -> bool:
    """Return whether `offset` follows "see" or a similar word, which offers a text and does not order to read it."""
    return bool(_SEE_CUE.search(split_line(document, offset, offset)[0][-80:]))


def is_agent_resource(document: Document) -> bool:
    """Return whether `document` is in a subdirectory of `agents/` and has no key that defines an agent."""
    is_nested = document.kind == AGENT and "/agents/" in document.path and document.path.split("/")[-2] != "agents"
    keys = document.data.keys()
    is_page = "title" in keys or "description" not in keys  # an article's frontmatter has a `description` too
    return is_nested and is_page and keys.isdisjoint(("name", "tools", "model"))

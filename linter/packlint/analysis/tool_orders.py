"""The evidence that a step is an order to the agent itself, and not a description or an option."""

from packlint.analysis.package import Package
from packlint.core.lazy_regex import compile_lazily
from packlint.core.memoize import once
from packlint.host import get_host_spec
from packlint.ir.facts import ALWAYS, SELF_ACTOR
from packlint.project.document import AGENT, Document, find_enclosing_fence
lazy from packlint.analysis.illustrations import get_section_title, is_agent_resource, is_in_example_section
lazy from packlint.analysis.linker import Step
lazy from packlint.analysis.sentences import split_sentence
lazy from packlint.analysis.text_context import get_line_text, get_paragraph_text
lazy from packlint.project.tools import has_tool, listed_tools

SKILL_IMPERATIVE = compile_lazily(
    r"(?i)(?:(?:^|[.:,?—-] |\*\* )(?:always |first |then )?(?:use(?! `?/)|run|load|invoke|call)"
    r"(?: the)?(?: skill)?|调用|使用|加载) ?[`*/]*$"
)
_CLAUSE_START = r"(?i)(?:^[\W\d]*|[,:;—→] \**|\*\* |\b(?:and|then|also|must|always|first|finally) )"
_RUN_IMPERATIVE = compile_lazily(
    rf"{_CLAUSE_START}(?:(?:re-?)?run|execute|invoke|call|use|verify|check|confirm|test|build|install|get|list|find"
    r"|search|fetch|inspect|validate|commit|start|try)\b[^;(]*$|运行|执行|调用|使用|用"
)
_WRITE_IMPERATIVE = compile_lazily(
    rf"{_CLAUSE_START}(?:write|save|create|append|update|edit|output|record|store|persist|generate|produce|put|add|log|overwrite)\b"
    r"(?! (?:operations?|access|permissions?|requests?|paths?) (?:use|go|are|is|must|should|live)\b)"  # a noun phrase
    r"|[写寫](?![ぁ-ゖ])|保存|创建|生成|更新|追加|输出|记录"  # before kana, 写 is Japanese for "copy"
)
_DELEGATION_IMPERATIVE = compile_lazily(
    rf"(?m){_CLAUSE_START}(?:spawn|delegate|dispatch|launch)\b|(?<![不要得止])(?:委派|派发|分派)"
)
_STEP_BOUNDARY = compile_lazily(r"(?m)^(?:#{2,} |\d+[.)、])")
_MAX_ORDER_PREFIX_LENGTH = 40  # characters of a sentence before its command
_CONDITION_LEAD_IN = compile_lazily(
    r"\n(?:If [^\n,.]+(?:, (?:then )?run[^\n.]*)?:|(?:如果|若)[^\n，。]+(?:，则?(?:执行|运行))?[：:])"
    r"\s*(?:```\w*\s*)?\Z"
)
_TOOL_IMPERATIVE = compile_lazily(
    rf"{_CLAUSE_START}(?:use|call|invoke|ask|prompt|present|confirm|get|request|clarify)\b|使用|调用|通过|用"
)
_MAIN_THREAD_CUE = compile_lazily(
    r"--agent\b|(?i:\b(?:as|in) (?:the|a) main[ -](?:thread|session|agent)|\b(?:are|as) a teammate)|主线程"
    r"|(?i:\bnot an? (?:[\w-]+ )?sub-?agent\b|\bthis \w+ (?:is run|runs) inline\b|\bin main chat\b|\bin-chat run\b)"
)
_SUBAGENT_CASE = compile_lazily(
    r"(?i)\b(?:if|when) (?:you are |you['’]re )?(?:running|run|invoked|dispatched|spawned|called) as an? (?:\w+ )?"
    r"sub-?agent|(?:如果?|若|当)[^，。]{0,6}作为子代理"
)
_PLAN_MODE_CONDITION = compile_lazily(
    r"(?i)\b(?:if|when)\b[^.]{0,30}\bplan mode|(?:如果?|若)[^。]{0,8}(?:计划|plan) ?模式"
)
_SHELL_WRITE_CUE = compile_lazily(
    r"(?i)\bcat +>|\btee |here-?doc|\b(?:via|with|through|using) (?:the )?`?(?:bash|shell)\b|(?:用|通过) ?`?bash"
)
_CREATION_VERB = compile_lazily(r"(?i)\b(?:write|save|create|generate|produce|output)\b|[写寫]|保存|创建|生成|输出")
TEMPLATE_PATH = compile_lazily(r"(?i)template|模板|\.(?:tmpl|tpl|j2|jinja2?|hbs|mustache)\b")
_CALLER_WRITE_CUE = compile_lazily(
    r"(?i)\b(?:caller|orchestrator|parent|lead|manager) (?:will |then )?(?:writes?|saves?|persists?)\b"
    r"|\b(?:has|have) no write\b|交回|回[传傳]|由[^，。]{1,8}(?:落盘|保存|写入)|[没沒]有[写寫]"
)
_TRAILING_NEGATION = compile_lazily(
    r"(?i)[^,;:(—]{0,40}?\b(?:is|are)(?:(?: \**not\**|n['’]t| never| no longer) (?:required|needed|necessary|allowed)"
    r"| (?:unnecessary|forbidden|prohibited))\b|[^，；：（]{0,12}(?:不是必[须需]的|是不必要的|是禁止的)"
)
_ALTERNATIVE_STEP = compile_lazily(
    r"(?i)[^.;]{0,60}?\bor,? (?:else |just |simply )?(?:ask|create|write|use|read|infer|return|report|state|present)\b"
    r"|[`*]* ?\(or\b|[^.;]{0,20}?\b(?:if|when|where) (?:it is |it's )?(?:available|possible|permitted|allowed)\b"
)
_TOOL_FALLBACK = compile_lazily(  # the tool only names a format, or the line says what to do without it
    r"`?[ -](?:format|style|schema)\b"
    r"|[^\n]{0,200}?(?:\bIf (?:it|the tool|`?AskUserQuestion`?) is(?: not |n't | un)available"
    r"|(?:如果?|若)(?:该?工具|它)?不可用)"
)
_FORMAT_NOUN = compile_lazily(r"`?(?: skill(?:['’]s)?)? (?:format|style|schema|template)\b")
_PERMISSION_CUE = compile_lazily(r"(?i)\b(?:you (?:may|can)|optionally),? (?:also )?\w+(?: the)?\W*$")
_TOOL_CONDITION = compile_lazily(
    r"\b(?:[Ii]f|[Ww]hen) (?:(?:you have|(?:it|th\w+ agent) has) (?:the )?`?(?:Bash|Write|Edit|Skill)\b"
    r"|(?:the )?`?(?:Bash|Write|Edit|Skill)`? (?:tool )?is available)"
)
_SUBORDINATE_CLAUSE = compile_lazily(
    r"(?i)\b(?:if|when|unless|where|that|which|because|since|(?:al)?though|so|and|but)\b"
)
_READ_ONLY_CUE = compile_lazily(
    r"(?i)\byou are (?:strictly )?read-only\b|\byou (?:do not|don't|never) (?:edit|modify|write) (?:any )?files\b"
    r"|你是只读|不(?:修改|写入?)任何文件"
)
_PAST_TENSE_CLAUSE = compile_lazily(
    r"\b(?:Claude|[Yy]ou|[Ii]t|[Tt]hey|\w+[eo]r) (?:ha[sdv]e? )?\w{2,}[^e\W]ed\b[^,;:]*$"
)


@once
def has_shell_tool(agent: Document) -> bool:
    return has_tool(agent, "Bash") or "PowerShell" in (listed_tools(agent) or ())


def _get_sentence_prefix(document: Document, start: int, end: int) -> str:
    """Return the text of the sentence before the range from `start` to `end`, without its list marker."""
    return split_sentence(document, start, end)[0].lstrip("-*0123456789.) \n")


def _is_delegated(agent: Document, step: Step) -> bool:
    """Return whether `agent` lists the Agent tool, and the numbered item or the section of `step` first delegates."""
    if {"Agent", "Task"}.isdisjoint(listed_tools(agent) or ()):
        return False
    preceding = _STEP_BOUNDARY.split(step.document.text[max(step.effect.start - 2000, 0) : step.effect.start])[-1]
    return bool(_DELEGATION_IMPERATIVE.search(preceding))


def _needs_write_tool(agent: Document, step: Step) -> bool:
    """Return whether `step` orders `agent`, which has a shell, to create a file: as a numbered step or at a fixed path.

    It is False if `agent` may lack Write by design, or writes another file through the shell.
    """
    effect = step.effect
    is_deliberate = "Write" in (listed_tools(agent, "disallowedTools") or ()) or _SHELL_WRITE_CUE.search(agent.text)
    has_shell_write = any(other.type == "write" and other.via == "shell" for other in agent.facts.effects)
    if is_deliberate or has_shell_write or "/" not in effect.target or not is_direct_order(agent, step):
        return False
    is_specific = _STEP_BOUNDARY.match(get_line_text(agent, effect.start)) or set(effect.target).isdisjoint("{<$")
    return bool(is_specific and _CREATION_VERB.search(_get_sentence_prefix(agent, effect.start, effect.end)))


def _reads_skill_files(agent: Document) -> bool:
    return "SKILL.md" in agent.text and has_tool(agent, "Read")


def _is_slash_command_advice(step: Step) -> bool:
    """Return whether `step` names a `/command` late in its sentence, as a remedy or a reminder for the user does."""
    start = step.document.text.find(step.effect.target, step.effect.start)
    before = _get_sentence_prefix(step.document, start, step.effect.end)
    return before.endswith("/") and not SKILL_IMPERATIVE.match(before)


def is_doubtful_step(package: Package, agent: Document, step: Step) -> bool:
    """Return whether `step` may not be addressed to `agent`. Under an ownership matrix the author has verified it."""
    document, effect = step.document, step.effect
    if package.contract.ownership:
        return False
    if is_agent_resource(agent) or (effect.type in ("run", "write") and _is_delegated(agent, step)):
        return True
    if step.parent_read:
        if step.when != ALWAYS or not effect.is_stated or TEMPLATE_PATH.search(package.relative(document.path)):
            return True
        # An agent reads a shared reference for its facts. The steps in it are for the reader that has the tools.
        name = package.relative(document.path).rpartition("/")[2]
        if any(name in prompt.text for prompt in package.prompts if prompt is not step.origin.document):
            return True
    if effect.type == "write" and agent.kind == AGENT and has_shell_tool(agent) and not _needs_write_tool(agent, step):
        return True
    if effect.type == "call" and (_FORMAT_NOUN.match(document.text, effect.end) or _reads_skill_files(agent)):
        return True
    if effect.type == "write" and step.when != ALWAYS and _READ_ONLY_CUE.search(agent.text):
        return True
    if not (effect.is_stated and step.when == ALWAYS) and is_in_example_section(document, effect.start):
        return True
    if agent.kind == AGENT and get_section_title(document, effect.start).lstrip("`").startswith("/"):
        return True  # the section describes a slash command
    if find_enclosing_fence(document, effect.start):
        return False
    before, after = split_sentence(document, effect.start, effect.end)
    if (negation := _TRAILING_NEGATION.match(after)) and not _SUBORDINATE_CLAUSE.search(negation[0]):
        return True
    if effect.type != "write" and _ALTERNATIVE_STEP.match(after):
        return True
    if effect.type == "call" and _is_slash_command_advice(step):
        return True
    if effect.type != "write" and _PERMISSION_CUE.search(before):
        return True
    if _TOOL_CONDITION.search(get_line_text(document, effect.start)):
        return True
    is_withheld = effect.type == "tool" and effect.target in get_host_spec().tools_never_given_to_subagents
    if is_withheld and (_MAIN_THREAD_CUE.search(agent.text) or not _TOOL_IMPERATIVE.search(before)):
        return True
    if is_withheld and (_TOOL_FALLBACK.match(document.text, effect.end) or _SUBAGENT_CASE.search(agent.text)):
        return True
    if effect.target == "ExitPlanMode" and _PLAN_MODE_CONDITION.search(before):
        return True  # a subagent in plan mode has this tool
    if effect.type == "write" and _CALLER_WRITE_CUE.search(get_line_text(document, effect.start)):
        return True
    if effect.actor != SELF_ACTOR:
        return agent.name not in get_paragraph_text(document, effect.start) or "yourself" in before + after
    if effect.type == "write" and effect.via != "shell":
        if "/" in effect.target:
            return not _WRITE_IMPERATIVE.search(before)
        # After a label, as in "Generated code: `.gitignore`", a bare file name is not the object of the label's verb.
        return step.when != ALWAYS or not _WRITE_IMPERATIVE.search(before.replace("：", ":").rpartition(":")[2])
    if effect.type == "run":
        return not _RUN_IMPERATIVE.search(before)
    return bool(_PAST_TENSE_CLAUSE.search(before))


def starts_with_write_verb(step: Step) -> bool:
    return bool(_WRITE_IMPERATIVE.match(_get_sentence_prefix(step.document, step.effect.start, step.effect.end)))


def is_plain_order(step: Step) -> bool:
    """Return whether `step` is always taken, and is a block or directly follows its verb."""
    document, effect = step.document, step.effect
    before = split_sentence(document, effect.start, effect.end)[0]
    is_direct = bool(find_enclosing_fence(document, effect.start)) or len(before) < _MAX_ORDER_PREFIX_LENGTH
    return effect.is_stated and step.when == ALWAYS and is_direct


def is_direct_order(agent: Document, step: Step) -> bool:
    """Return whether `step` is an unconditional sentence of `agent` that starts with the order."""
    effect = step.effect
    if step.document is not agent or step.when != ALWAYS:
        return False
    if effect.type == "write":
        return starts_with_write_verb(step)
    if effect.type == "call":
        # A bare name in running text may denote a file that the agent reads.
        return ":" in effect.target or f"`{effect.target}`" in get_line_text(agent, effect.start)
    before = _get_sentence_prefix(agent, effect.start, effect.end)
    is_list_item = before in ("", "`")  # its verb is in the lead-in
    return effect.type == "tool" and (is_list_item or bool(_TOOL_IMPERATIVE.match(before)))


def is_evident_order(agent: Document, step: Step) -> bool:
    """Return whether `step` is a plain or direct order, a write that no shell can replace, or a block under "If"."""
    effect = step.effect
    if effect.type == "run" and is_plain_order(step):
        return True
    if step.document is agent and effect.type == "run" and (fence := find_enclosing_fence(agent, effect.start)):
        return fence.is_shell and bool(_CONDITION_LEAD_IN.search(agent.text, max(fence.start - 200, 0), fence.start))
    is_own_write = step.document is agent and effect.type == "write" and step.when == ALWAYS and "/" in effect.target
    return (is_own_write and effect.is_stated and not has_tool(agent, "Bash")) or is_direct_order(agent, step)

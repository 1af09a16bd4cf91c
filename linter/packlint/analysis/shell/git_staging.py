"""Finds commands that stage the whole work tree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packlint.analysis.illustrations import get_section_title, is_in_section_titled
from packlint.analysis.package import Package
from packlint.core.diagnostics import Span
from packlint.core.lazy_regex import compile_lazily
from packlint.ir.facts import Effect
from packlint.project.document import REFERENCE, SKILL, Document, find_enclosing_fence
lazy from packlint.analysis.sentences import split_sentence
lazy from packlint.analysis.text_context import (
    ends_with_execution_verb,
    get_lead_in_text,
    get_line_text,
    get_text_before_code_span,
    is_in_markdown_sample,
    list_model_documents,
    split_line,
    starts_with_clause_end,
)
lazy from packlint.frontends.shell.command_line import find_program_indexes, get_program_name, nested_commands

_GIT_OPTIONS_WITH_VALUE = frozenset(("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"))
_WORK_TREE_PATHSPECS = frozenset(
    (".", "./", "./.", "*", "./*", "**", ":/", ":/.", ":/*", ":", ":(top)", "..", "../", "$PWD", "${PWD}")
)
_WORK_TREE_PATHSPECS |= {"$(pwd)", "$(git rev-parse --show-toplevel)", "$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}"}
_NON_STAGING_OPTIONS = frozenset(
    ("-n", "--dry-run", "-p", "--patch", "-i", "--interactive", "-N", "--intent-to-add", "--renormalize", "--help")
)
_GIT_ADD_OR_OPTION = compile_lazily(r"""git(?:\.exe)?["']?[\s\\>]++["']?(?:add|stage|-[\w-])""")
_STAGE_ALL_OPTION = compile_lazily(r"(?i)`--all`|[\"“*]stage all\b[^\"”*\n]*[\"”]")  # a flag, or a quoted choice
_SELECTIVE_STAGING = compile_lazily(r"(?i)\bstage\b[^.`]{0,40}\bby\s+(?:explicit )?(?:name|path|hunk)")
_ITEM_START = compile_lazily(r"\n[ \t]*(?:\n|[-*+] |\d+[.)] )")
_USER_CONDITION = compile_lazily(r"(?i)\bonly (?:if|when) the user\b|[仅只][当在有]用户")
_FILE_CHOICE = compile_lazily(
    r"(?i)\bask the user which(?: \w+){0,2} (?:files?|changes|ones?|to (?:stage|add|include|commit))\b"
)
_FIRST_CLAUSE = compile_lazily(r"\W*+(?:(?!\b(?:and|then)\b)[^,;，；])*")
_EXAMPLE_COMMENT = compile_lazily(r"(?im)^[ \t]*#[^\n]*(?:(?<![\w./-])example\b(?![./-]\w)|示例)")
_SLASH_COMMAND_LINE = compile_lazily(r"(?m)^[ \t]*/[a-z][\w:-]*(?=\s)")  # only the user can type one
_SCRATCH_DIRECTORY = compile_lazily(r"(?i)worktree|sandbox|scratch|te?mp(?![a-z])|(?<![a-z])wt(?![a-z])")
_SCRATCH_LOCATION = compile_lazily(
    r"(?i)\b(?:in|inside) (?:the|your|its|this|that) (?:own |isolated |scratch |temporary )?"
    r"(?:worktree|workspace|sandbox|clone)\b"
)
_ADVICE_FILE_NAME = compile_lazily(r"(?i)troubleshoot|faq|examples?\b|tutorial|cheat|guide|pattern|practice")
_STEP_TITLE = compile_lazily(r"(?i)\b(?:steps?|phase|stage|process|procedure|instructions)\b|^\W*\d|步|阶段|流程")
_STEP_LEAD_IN = compile_lazily(
    r"(?im)^[\s*]*\d+[.)、]|^(?:(?:then|now|finally),? )?run:|^(?:然后|再|最后)?(?:运行|执行)[:：]"
)
# A code span is a step if it is a whole clause: only a marker, a label or a sequence word is next to it.
_CLAUSE_START = compile_lazily(r"(?i)(?:^[\s\d.)*+\[\]x-]*|[:：,，;；.。→+]|->|\b(?:then|and)|然后|再|先)[\s*_]*$")
_STAGING_VERB = compile_lazily(  # the code span says how to do what the verb orders
    r"(?i)(?:\b(?:stage|add|commit)\b|暂存|添加|提交)[^.;:`。]{0,50}(?:[(（]|\b(?:with|via|using) )$"
)
_USE_VERB = compile_lazily(r"(?i)(?:\buse|\b(?:stage|commit)\b[^.;:(`]{0,50}(?:\b(?:with|via|using)|:)|用)[\s*_]*$")
_STEP_PREFIX = compile_lazily(
    r"\s*(?:\d+[.)、]\s*|(?:\d+[.)、]|-)?[\s*]*(?:Stage|Commit|暂存|提交)(?![a-z])[^.:：。`]{0,30}[:：][\s*]*)`"
)
_COMMIT_COMMAND = compile_lazily(r"(?:&&|;)\s*git\b")
_OUTPUT_TITLE = compile_lazily(
    r"(?i)\W*(?:output|response|report|输出)(?: ?(?:contract|format|template|格式|模板))?\W*"
)
_THIRD_PERSON_PREFIX = compile_lazily(r"\b(?:stages|runs|uses|does|calls|executes)(?: \w+){0,2} `$")
_ELIDED_WORK = compile_lazily(r"(?m)^\s*# *(?:\.\.\.|…)")  # a comment that stands for the reader's own commands
_GERUND_PREFIX = compile_lazily(r"^\W*(?:Using|Running) `")  # the name of a mistake
_PROHIBITION_LABEL = compile_lazily(r"\W*\*\*(?:Never|Do not|Don['’]t) [^*]+\*\*\W*")  # the command is its reason
_EXAMPLE_TITLE = compile_lazily(
    r"(?i)\b(?:examples?|samples?|mistakes?|pitfalls?|anti-?patterns?|(?:pattern|scenario|use case) \d+)\b"
    r"|示例|例子|反例|误区"
)
_REMARK_TITLE = compile_lazily(r"(?i)\b(?:limitations?|caveats?|known issues|gotchas|background)\b|局限|已知问题")
_REPOSITORY_CREATION = compile_lazily(r"(?m)(?:^|&&|;)[ \t]*git init\b")
_SCRATCH_CUE = compile_lazily(r"(?i)\b(?:scratch|temporary|throwaway|isolated|mktemp)\b|/tmp/|隔离|临时")
_SCRIPT_CREATION = compile_lazily(r"(?i)\b(?:create|write|generate|save)\b.*(?:script|\.sh\b)|(?:创建|生成|写入).*脚本")
# "Commit and list the next steps" is a step of the model.
_USER_STEPS_TITLE = compile_lazily(
    r"(?i)^(?:(?!\bcommit\b|提交).)*?"
    r"(?:\bnext steps?\b|\b(?:typical|common) (?:\w+ )?workflows?\b|后续步骤"
    r"|\btips\b|^\W*(?:pro )?tip\b|\btroubleshooting\b|\bfaq\b|故障排[除查]|常见问题|トラブルシューティング|트러블슈팅)"
)
# A procedure cannot know which feature it will commit, so a message that names one is a sample.
_SAMPLE_COMMIT = compile_lazily(r"""\s*(?:&&\s*)?git commit -m ["']feat(?:\(\w+\))?: (?:add|implement) [\w ]+["']""")
_SAMPLE_NAME = compile_lazily(
    r"\b(?:git|cd|mkdir|gh) [^\n#]*(?<![\w-])(?:my|your)-(?:feature|branch|project|plugin|lib|app|repo|fix)\b"
    r"|\bgit (?:checkout -b|switch -c) (?:feat(?:ure)?|(?:hot|bug)?fix)/[a-z]+(?:-[a-z]+)+(?<!name)(?<!slug)(?=\s)"
)
_LIST_OR_FENCE = compile_lazily(r"\s*(?:[-*+] |\d+[.)] |```|git )")
_ADVICE_LEAD_IN = compile_lazily(
    r"\b(?:I|my)\b.*\?[\"”*]*\s*$|我.*？[”*]*\s*$|(?i:\bconflicts? (?:manually|by hand)|手动解决冲突)[:：]\W*$"
)
_QUESTION_TO_USER = compile_lazily(r"(?i)\b(?:ask(?: the user| them)?:|ask |confirm\b|(?:shall|may) I\b)|询问|问用户")
_NOUN_PREFIX = compile_lazily(r"(?i)\b(?:an?|any|blanket|bare|later|stray) `$")


def _may_stage(text: str) -> bool:
    return "git" in text and ("add" in text or "stage" in text)


def _stages_work_tree(argv: Sequence[str]) -> bool:
    return _may_stage(" ".join(argv)) and any(map(_is_bare_add, (argv, *nested_commands(argv))))


def _is_bare_add(argv: Sequence[str]) -> bool:
    program_index = find_program_indexes(argv)[-1]
    program, words = get_program_name(argv[program_index]), list(argv[program_index + 1 :])
    if program != "git":
        return False
    while words and words[0].startswith("-"):
        del words[: 2 if words[0] in _GIT_OPTIONS_WITH_VALUE else 1]
    if words[:1] not in (["add"], ["stage"]):
        return False
    separator_index = words.index("--") if "--" in words else len(words)
    options = {
        option for word in words[1:separator_index] if word.startswith("-") for option in _split_short_options(word)
    }
    paths = [word for word in words[1:separator_index] if not word.startswith("-")] + words[separator_index + 1 :]
    paths = [path for path in paths if not path.startswith((":!", ":^", ":(exclude"))]
    if options & _NON_STAGING_OPTIONS or any(option.startswith("--pathspec-from-file") for option in options):
        return False
    return not _WORK_TREE_PATHSPECS.isdisjoint(paths) or (
        not paths and bool(options & {"-A", "--all", "--no-ignore-removal"})
    )


def _split_short_options(option: str) -> list[str]:
    return [option] if option.startswith("--") else [f"-{letter}" for letter in option[1:]]


class WorkTreeStaging(NamedTuple):
    span: Span
    is_certain: bool  # False for a block that may only show usage, and for prose with no imperative verb
    is_intended: bool = False  # the user asks for every file or types the command, or the work tree is not theirs


def _is_for_other_work_tree(document: Document, effect: Effect) -> bool:
    """Return whether the block of `effect` creates a scratch repository, or is a script that the prompt writes."""
    if not (fence := find_enclosing_fence(document, effect.start)):
        return False
    code = document.text[fence.start : effect.start]
    lead_in = get_lead_in_text(document, fence)
    is_template = "#!/" in code and _SCRIPT_CREATION.search(lead_in)
    return bool(is_template or (_REPOSITORY_CREATION.search(code) and _SCRATCH_CUE.search(lead_in + code)))


def _is_own_work_tree(document: Document, directory: str) -> bool:
    """Return whether `document` passes `directory` to `git worktree`, as a step that adds or removes it does."""
    commands = (effect.argv for effect in document.facts.effects if "worktree" in effect.argv)
    return any(directory in argv[argv.index("worktree") :] for argv in commands)


def _is_advice_to_user(document: Document, effect: Effect) -> bool:
    """Return whether the list or block of `effect` answers a user's question, or is a manual conflict resolution."""
    lines = document.text[max(effect.start - 1000, 0) : effect.start].split("\n")[:-1]
    lead_in = next((line for line in reversed(lines) if line.strip() and not _LIST_OR_FENCE.match(line)), "")
    is_model_question = _QUESTION_TO_USER.search(lead_in) and lead_in.rstrip('"”* ').endswith(("?", "？"))
    return bool(_ADVICE_LEAD_IN.search(lead_in)) and not is_model_question


def _is_chosen_by_user(before: str, after: str) -> bool:
    """Return whether the sentence with `before` and `after` around a command lets the user decide what it stages."""
    clause = _FIRST_CLAUSE.match(after)  # a condition in a later clause governs another command
    return bool(_USER_CONDITION.search(before + (clause[0] if clause else "")) or _FILE_CHOICE.search(before + after))


def _is_exception_to_selective_staging(document: Document, effect: Effect, after: str) -> bool:
    """Return whether the paragraph of `effect` first orders to stage by name, and does not plainly order `effect`."""
    paragraph = document.text[max(effect.start - 400, 0) : effect.start]
    order = _SELECTIVE_STAGING.search(_ITEM_START.split(paragraph)[-1])
    return bool(order) and ("only" in after or not _is_direct_object(document, effect))


def _is_intended(document: Document, effect: Effect) -> bool:
    file_name = document.path.rpartition("/")[2]
    if file_name.lower() == "readme.md" or (document.kind == REFERENCE and _ADVICE_FILE_NAME.search(file_name)):
        return True
    before, after = split_sentence(document, effect.start, effect.end)
    directory = effect.argv[effect.argv.index("-C") + 1] if "-C" in effect.argv[:-1] else ""
    fence = find_enclosing_fence(document, effect.start)
    has_own_index = "GIT_INDEX_FILE" in (document.text[fence.start : effect.end] if fence else before)
    title = get_section_title(document, effect.start)
    if fence:
        before = after = ""
    return bool(
        has_own_index
        or _is_for_other_work_tree(document, effect)
        or _GERUND_PREFIX.search(before)
        or _THIRD_PERSON_PREFIX.search(before)
        or _is_advice_to_user(document, effect)
        or _PROHIBITION_LABEL.fullmatch(split_line(document, effect.start, effect.end)[0])
        or _EXAMPLE_TITLE.search(title)
        or (fence and _OUTPUT_TITLE.fullmatch(title))
        or (
            (fence or not _is_direct_object(document, effect))
            and is_in_section_titled(document, effect.start, _USER_STEPS_TITLE)
        )
        or _STAGE_ALL_OPTION.search(before)
        or _is_chosen_by_user(before, after)
        or (not fence and _is_exception_to_selective_staging(document, effect, after))
        or (fence and _EXAMPLE_COMMENT.search(document.text, fence.start, effect.start))
        or (fence and _SLASH_COMMAND_LINE.search(document.text, fence.start, fence.end))
        or is_in_markdown_sample(document, effect.start)
        or _SAMPLE_COMMIT.match(document.text, effect.end)
        or (fence and _SAMPLE_NAME.search(document.text, fence.start, fence.end))
        or _SCRATCH_DIRECTORY.search(directory)
        or _is_own_work_tree(document, directory)
        or _SCRATCH_LOCATION.search(before + after)
    )


def _classify_staging(document: Document, effect: Effect) -> Iterator[WorkTreeStaging]:
    """Yield the staging `effect`, unless its sentence only describes the command."""
    span, is_intended = document.span_of(effect), _is_intended(document, effect)
    fence = find_enclosing_fence(document, effect.start)
    if effect.via == "load" or (effect.is_stated and not fence):
        is_in_table = get_line_text(document, effect.start).lstrip().startswith("|")
        is_catalogued = document.kind == REFERENCE and is_in_table
        is_ordered = effect.via in ("load", "action") or _is_direct_object(document, effect)
        is_step = is_ordered or _is_whole_clause(document, effect)
        is_certain = is_ordered or (is_step and _is_listed_step(document, effect))
        yield WorkTreeStaging(span, is_certain, is_intended or is_catalogued or not is_step)
    elif fence:
        # A skill or a reference may be a guide to git, whose blocks show usage.
        is_step = bool(
            document.kind not in (SKILL, REFERENCE)
            or _STEP_TITLE.search(title := get_section_title(document, effect.start))
            or not title
            or _STEP_LEAD_IN.search(get_lead_in_text(document, fence))
        )
        is_reference = document.kind == REFERENCE
        is_usage = not is_step and (is_reference or bool(_ELIDED_WORK.search(document.text[fence.start : fence.end])))
        yield WorkTreeStaging(span, is_step and not is_reference, is_intended or is_usage)
    else:
        before = split_line(document, effect.start, effect.end)[0]
        if not _NOUN_PREFIX.search(before):
            is_step = (
                document.kind != REFERENCE
                and _is_whole_clause(document, effect)
                and not _REMARK_TITLE.search(get_section_title(document, effect.start))
            )
            yield WorkTreeStaging(span, is_step and _is_listed_step(document, effect), is_intended or not is_step)


def _is_listed_step(document: Document, effect: Effect) -> bool:
    """Return whether the code span of `effect` is all of a prompt's numbered item, or follows only "Commit:"."""
    prefix = split_line(document, effect.start, effect.end)[0]
    return document.kind != REFERENCE and bool(_STEP_PREFIX.fullmatch(prefix))


def _is_direct_object(document: Document, effect: Effect) -> bool:
    """Return whether the code span of `effect` directly follows "run" or "use", or is the means of "stage"."""
    preceding = get_text_before_code_span(document, effect.start)
    return ends_with_execution_verb(preceding) or bool(_USE_VERB.search(preceding))


def _is_whole_clause(document: Document, effect: Effect) -> bool:
    """Return whether the code span of `effect` is a clause of its own, or the means of a verb such as "stage"."""
    after = split_line(document, effect.start, effect.end)[1]
    code_suffix, _, following = after.partition("`")
    preceding = get_text_before_code_span(document, effect.start)
    if _COMMIT_COMMAND.search(code_suffix) or _STAGING_VERB.search(preceding):
        return True
    return bool(_CLAUSE_START.search(preceding) and starts_with_clause_end(following))


def iter_work_tree_stagings(package: Package) -> Iterator[WorkTreeStaging]:
    """Yield each `git add .` or equivalent in the documents, project instructions and hooks of `package`."""
    # CLAUDE.md is often a link to AGENTS.md. Few other rules need the facts of either.
    instructions = {file.raw: file for file in reversed(package.instructions) if _GIT_ADD_OR_OPTION.search(file.text)}
    for document in (*list_model_documents(package), *instructions.values()):
        for effect in document.facts.effects:
            if effect.type == "run" and _stages_work_tree(effect.argv):
                yield from _classify_staging(document, effect)
    for hook in package.hooks:
        command, arguments = hook.handler.get("command"), hook.handler.get("args")
        if not isinstance(command, str):
            continue
        argv = [command, *map(str, arguments)] if isinstance(arguments, list) else ["sh", "-c", command]
        if _stages_work_tree(argv):
            yield WorkTreeStaging(hook.span("command"), is_certain=True)

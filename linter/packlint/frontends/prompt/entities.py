"""Classifies code spans, links and unformatted words as paths, commands, names, tools or headings."""

import re
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

from packlint.core.file_types import (
    KNOWN_SUFFIXES,
    PROSE_SUFFIXES,
    SCRIPT_SUFFIXES,
    TEXT_SUFFIXES,
    build_extension_pattern,
)
from packlint.core.lazy_regex import compile_lazily
from packlint.core.placeholders import CODE_SPAN_PLACEHOLDER
from packlint.frontends.prompt.lexicon import KNOWN_PROGRAMS
from packlint.host import get_host_spec
from packlint.ir.instruction import SyntaxKind
from packlint.ir.operations import CalleeKind
from packlint.syntax.markdown import Block

_TEXT_FILES = build_extension_pattern(TEXT_SUFFIXES)
_FILE_NAME = compile_lazily(
    rf"\.(?:(?<=[\w*}}>\])-]\.)|(?<=[^\x00-\x7f]\.))(?ai:{build_extension_pattern(KNOWN_SUFFIXES)})$"
)
# Names that identify a file with no known suffix. Each may also be written with no code span.
_DOT_FILE = (
    r"\.(?:env|[a-z]{2,12}(?:rc|ignore)|git(?:attributes|modules|keep|config)|editorconfig|[a-z]{2,8}-versions?)"
)
_MANIFEST = (
    r"(?:Docker|Container|Make|Gem|Pip|Proc|Rake|Just|Brew|Pod|Vagrant|Jenkins|Caddy|Fast)file|go\.(?:mod|sum|work)"
)
_WELL_KNOWN_FILE = compile_lazily(
    rf"(?:{_DOT_FILE}|{_MANIFEST})(?:\.\w+)?|justfile|CODEOWNERS|LICENSE|README|CHANGELOG"
    r"|\.(?:(?:cursor|windsurf|cline)rules|z?profile|zshenv|gitmessage)|(?:\.[\w-]+|[\w-]+\.config)\.\*"
    r"|[\w.*-]+\.(?:jsonc|json5|sbt|tpl|gradle|kts|properties|graphql|gql|prisma|csproj|sln|gemspec|cmake|plist|tfvars|hcl|nix|org|adoc|bib"
    r"|feature|drawio|excalidraw|mdc|mmd|puml|typ|epub|srt|vtt|mp[34]|wav|webp|xls|ndjson|parquet|hpp|lua|dart|scala"
    r"|exs|bat|ico|erb|neon|godot|mill|toon|bicep|cabal|podspec|fsproj|vbproj|slnx|gd|tscn|qmd|Rmd|astro|Dockerfile)"
    r"|\.env(?:\.\w+){2}|\.(?:clang-(?:format|tidy)|swiftformat|(?:git)?keep)|(?:README|CHANGELOG|LICENSE|\.[a-z]+rc)\*"
    # A backup or a template of a file: `a.md.bak-<date>`, `a.xml.dist`.
    rf"|[\w.-]+\.(?:{_TEXT_FILES})\.(?:bak(?:[.-][\w-]+)?|backup|orig|prev|old|new|tmp|dist|example|sample|snapshot)"
)
_COMPOUND_SUFFIX = compile_lazily(r"\.(?:[a-z]|html|test|spec|stories|module|drawio|min|tar)\.[a-z]{1,4}")  # `.d.ts`
# In a directory, any short suffix or a placeholder makes a file name.
_FILE_IN_DIRECTORY = compile_lazily(
    r"^(?:/?[^./]+|\.[^./]*|\.\.)/(?:.*/)?(?:[^/]*[^/.]\.[a-z][a-z0-9]{0,9}|\.[a-z]+[_-][\w-]+)$"
)
# Paths with no known suffix that are files by convention, or by a placeholder for the suffix.
_SUFFIXLESS_FILE = compile_lazily(
    r"(?:^|/)(?:\.husky/[a-z-]+|\.git/(?:config|HEAD|hooks/[a-z-]+)|info/exclude|\.[\w./-]+/(?:config|credentials|env))$"
    r"|/VERSION$|\.[{<]ext(?:ension)?[}>]$"
)
# Each of these may also be a directory or a CSS class.
_ORDERED_FILE = compile_lazily(
    r"(?:(?<=\b[Ww]rite )|(?<=\b[Rr]ead )|(?<=写入 |读取 ))"
    r"`(?:[\w.~${}<>-]++(?:/[\w.${}<>-]++)+/[\w-]++|\.[\w-]++/(?:[A-Z_]++|\w++-[\w-]++))`"
    r"|(?:(?<=\b[Ww]rite |\bit to )|(?<=\b[Rr]ead |\b[Ll]oad )|(?<=\b[Uu]pdate )|(?<=写入 |读取 ))"
    r"`(?:\.[a-z]++[_-][\w-]++|\.?\w[\w./<>{}-]*/\.[a-z]++)`"
)
# Alternative suffixes: `a.{js,ts}`, `build.gradle(.kts)`.
_ALTERNATIVE_SUFFIXES = compile_lazily(r"(?<=\.)\{(\w++)(?:,\w++)++\}$|\(\.\w++\)$")
# In a regular expression or in Markdown, a backslash escapes a punctuation mark. A dot file is the exception.
_WINDOWS_PATH = compile_lazily(
    r"(?:[A-Za-z]:|%\w++%|\$env:\w++|(?P<first>[^\\]++))(?P<rest>(?:\\(?:[^\W_]|[<{*]|\.\w{2}(?![a-z]{0,2}$))[^\\]*+)++)"
)
_FILE_TOOL_CALL = compile_lazily(
    r"""(?P<tool>Read|Write|Edit)(?: |\((?:file_path ?[=:] ?)?["'])(?P<path>[^\s"']++)(?:["']\))?"""
)
_KEY_IN_FILE = compile_lazily(r"(?P<path>\S{1,200}?\.(?:json|ya?ml|toml))(?:\.[A-Za-z_]\w*+){1,8}")
_ROOTED_PATH = compile_lazily(r"(?:~|\.\.?|\$?x|\$\w+|)/[^ ]*/|~/")
_LEADING_ASSIGNMENTS = compile_lazily(r"(?:\$ )?(?:\w+=\"?\$\(|(?:[A-Z_][A-Z0-9_]*=\S* )*)")
_NON_PATH_SYNTAX = compile_lazily(r"""[=|;"'`,\\^?:<>]|\(\)|^[-#!]|^//""")
_SKILL_MENTION = r"\$[a-z][a-z0-9]*+(?:[:-][a-z][a-z0-9]*+)++"  # no shell variable has a hyphen or a colon
_NAME = compile_lazily(
    r"[/@]?[^\W\d_][\w-]*(?:::?_?[^\W\d_][\w-]*)*(?:(?<=-\d)(?:\.\d+)+)?"
    rf"|{_SKILL_MENTION}|/[a-z][\w-]*+(?:\.[a-z][\w-]*+)++|\d\d?(?:-[a-z]++){{2,}}"
)
_NAME_WITH_ARGUMENTS = compile_lazily(rf"(?:/[a-z][\w:-]*|/[a-z]++\.[a-z-]{{4,}}|{_SKILL_MENTION}) ")
_CALLEE_KINDS_BY_TOOL = frozendict({"Agent": CalleeKind.AGENT, "Task": CalleeKind.AGENT, "Skill": CalleeKind.SKILL})
# The unquoted name in `Agent(Explore)` or `Skill(tidy, "--all")`.
_TOOL_ARGUMENT = (
    rf"(?P<tool>{'|'.join(_CALLEE_KINDS_BY_TOOL)})"
    r"\((?P<callee>(?!subagent_type|prompt|name)[A-Za-z][\w:-]*\w)(?:, [\"'-][^()\n]*)?\)"
)
_TOOL_CALL = compile_lazily(_TOOL_ARGUMENT)
_EMBEDDED_COMMANDS = (
    compile_lazily(r"""Bash\((?:command ?[=:] ?)?(["'])(?P<command>(?:\\.|(?!\1)[^\\])+)\1(?:, .*)?\)"""),
    compile_lazily(r'"?\$\((?P<command>[a-z]++ (?!<<)[^()]++)\)"?'),
    compile_lazily(r"(?:Bash: |!)(?P<command>[a-z]++ [^=!&|?].*)"),
)
_MCP_TOOL = compile_lazily(r"mcp__[\w-]+__[\w-]*[^\W_]")
# A cmdlet, a subshell, a test, or a program with a Windows path.
_SHELL_SYNTAX = compile_lazily(
    r"(?:Get|Set|New|Remove|Copy|Move|Test|Invoke|Start|Stop|Select|Expand)-[A-Z][a-z]\w*+ |\(cd \S"
    r"|\[ -[a-z] .*(?:&&|\|\|)|[\w.-]++\\[\w.\\-]++(?<=\.exe) "
)
_PROGRAM = compile_lazily(
    r"""\w+="?\$\([a-z]|(?:[A-Z_]+=\S* )*["']?[a-z$.~/{<](?:[\w./${}<>:~+-]|["']/)*(?<!:)["']? """
    r"(?![=:(→§]|\{\W|->|[<>!]=|[/+] [a-z]|is |in |as |of )|[\w.][\w./\\-]*\.(?:ps1|sh|py|bat|cmd|exe) +[-<\"$]"
)
# A command that changes nothing, so a prompt names it for its output or its exit status.
_QUERY_COMMAND = compile_lazily(
    r"git (?:-C \S+ |--no-pager )*(?:status|diff|log|show|blame|grep|describe|shortlog|reflog|merge-base|symbolic-ref"
    r"|(?:rev|ls|check|for-each|cat)-\w+|remote (?:-v|get-url|show)|branch (?:--show-current|--list|--merged|-[arv])"
    r"|config --get|\w+ list)|gh (?:api|search|\w+ (?:view|list|diff|checks|status))"
    r"|(?:ls|lsof|find|grep|rg|wc|which|uname|date|mktemp|ps|pgrep|stat|du|df|curl -s\w*) |(?:uname|pwd|mktemp)$"
    r"|[\w-]+ (?:ls|list|show|status|info|print|get|logs|ps|--version)\b|\w+=\"?\$\("
)
_COORDINATOR = compile_lazily(r",? (?:or|and) |, | ?[/、或和] ?")
_URL = compile_lazily(r"[A-Za-z][A-Za-z0-9+.-]*:|//|#|(?i:[{<]?(?:[\w ]{0,30}[ _])?(?:url|link)[}>]?$)")

_PATH_CHARACTER = r"[\w\u0300-\u036f\u3099\u309a${}<>./~*@-]"  # includes the combining marks of NFD names
# With no code span, `.js` more often ends the name of a product.
_BARE_FILES = f"{_TEXT_FILES}|py|sh|ps1|tsx?|jsx|css|cs|csproj|kt|gradle|lock|cfg|ini|conf|rst|tex"
# A command that is recognizable with no code span.
BARE_COMMAND = (
    r"(?:git (?:status|diff|log|show|blame|fetch|pull)|(?:npm|pnpm|yarn) (?:run [a-z][\w:-]*|test|install|audit)"
    r"|(?:cargo|go) (?:build|test|check|clippy|vet|fmt))\b"
)
_BARE_ENTITY = compile_lazily(
    r"(?P<url>\bhttps?://[^\s)>，。；]+)"
    # Chinese has no space between two paths: "a.md及b.md".
    rf"|(?:(?<!{_PATH_CHARACTER})|(?<=[a-z])(?=[\u4e00-\u9fff]))"
    rf"(?P<path>{_PATH_CHARACTER}{{1,200}}?(?:\.(?:{_BARE_FILES})|(?:\.config|rc)\.[cm]?js)"
    rf"|{_PATH_CHARACTER}{{1,100}}/[\w-]{{1,60}}\.mjs"
    rf"|[\u4e00-\u9fff]{{0,30}}[*@]{{0,2}}(?:\.env\.[a-z]{{3,11}}|{_DOT_FILE}|{_MANIFEST}))(?![A-Za-z0-9_/]|\.\w)"
    r"(?P<anchor>#[\w-]+)?"
    r"|(?P<slash>(?<![^\s(])/[a-z][a-z0-9-]*+(?::[a-z0-9-]++)*+(?![\w/*<{]|\.\w))"
    rf"|(?P<mention>(?<![A-Za-z0-9/]){_SKILL_MENTION}(?![A-Za-z_/*<{{-]|\.\w))|(?<![A-Za-z]){_TOOL_ARGUMENT}"
    r"|(?P<command>(?<![A-Za-z])git add (?:-A|--all|:/|\.)(?![A-Za-z0-9_/]|\.\w| --? )"
    rf"|(?:(?<=[Rr]un |via |use )|(?<=[Rr]un: )|(?<=运行 |执行 )|(?<=[Cc]heck |using ))"
    rf"{BARE_COMMAND}(?: --?[a-z][\w-]*+)*+)"
    r"|(?P<quote>「[^「」\n]{1,80}」|《[^《》\n]{1,80}》|“[^“”\n]{1,80}”"
    r"|(?<![A-Za-z0-9])\"[^\"\n.]{1,80}\"|§ ?\d[\d.]*(?<!\.))"
)
_BARE_SUFFIX = rf"(?:{_BARE_FILES}|(?<=fig\.|.rc\.)c?js|mjs|mod|sum|{_DOT_FILE.removeprefix(r'\.')})(?![A-Za-z0-9])"
_BARE_ENTITY_PREFILTER = compile_lazily(  # starts with a character class, which `re` scans for quickly
    rf"[.「《“\"§:gf/$(u](?:(?<=\$)[a-z]|(?<=ent\(|ask\(|ill\()|(?<=[Rr]u)n {BARE_COMMAND}"
    rf"|(?<=\.){_BARE_SUFFIX}|(?<=:)//|(?<=g)it [abdls]|(?<=[a-z]f)ile|(?<=[ (]/)[a-z]|(?<![.:gf/$(u]))"
)
_SUFFIX_ONLY = compile_lazily(rf"\.(?:{_BARE_FILES})")
BARE_FILE_PREFILTER = compile_lazily(rf"\.{_BARE_SUFFIX}")
_CHINESE_PREFIX = compile_lazily(
    rf"^[\u4e00-\u9fff](?:[\u4e00-\u9fff]|\d{{1,4}}[\u4e00-\u9fff])*(?=[A-Za-z$.{{@])(?!\.(?:{_TEXT_FILES}|py|sh)$)"
)


class EntityKind(StrEnum):
    """An entity's kind is also the cue of its token, so the values are uppercase and no lexicon group equals one."""

    PATH = "PATH"
    COMMAND = "COMMAND"
    NAME = "NAME"
    TOOL = "TOOL"
    HEADING = "HEADING"
    QUOTE = "QUOTE"
    CODE = "CODE"


class Entity(NamedTuple):
    kind: EntityKind
    start: int  # of the whole syntax, such as a link with its label
    end: int
    value: str
    value_start: int
    syntax: SyntaxKind = SyntaxKind.CODE
    anchor: str = ""
    callee_kind: CalleeKind | None = None  # of the name in `Agent(name)` or `Skill(name)`

    @property
    def span(self) -> tuple[int, int]:
        return (self.value_start, self.value_start + len(self.value)) if self.value_start >= 0 else self[1:3]


@cache
def get_tool_names() -> frozenset[str]:
    return frozenset((*get_host_spec().tools, *get_host_spec().tool_aliases))


def is_document_path(path: str) -> bool:
    """Return True if `path` has the suffix of a prose file."""
    return path.lower().endswith(PROSE_SUFFIXES)


def is_script_path(path: str) -> bool:
    return path.endswith(SCRIPT_SUFFIXES)


def is_known_command(line: str) -> bool:
    prefix = _LEADING_ASSIGNMENTS.match(line)
    program = line[prefix.end() if prefix else 0 :].partition(" ")[0].strip("\"'")
    return (
        program in KNOWN_PROGRAMS
        or is_script_path(program)
        or program.startswith(("./", "${CLAUDE_PLUGIN_ROOT}"))
        or "/bin/" in program
    )


def is_query_command(line: str) -> bool:
    return bool(_QUERY_COMMAND.match(line))


def looks_like_path(text: str) -> bool:
    if len(text) > 400 or not ("." in text or "/" in text or "file" in text or text.isupper()):
        return False
    if "\\" in text:
        return _is_windows_path(text)
    if text[-1] == "}" or (text[-1] == ")" and "/" not in text):
        text = _ALTERNATIVE_SUFFIXES.sub(r"\1", text)
    masked = CODE_SPAN_PLACEHOLDER.sub("x", text.replace("<<", "<").replace(">>", ">") if "<<" in text else text)
    if _NON_PATH_SYNTAX.search(masked) or (text[0] == "." and _COMPOUND_SUFFIX.fullmatch(text)):
        return False
    if " " in masked:
        return _is_path_with_spaces(masked)
    if _FILE_NAME.search(masked) or _WELL_KNOWN_FILE.fullmatch(masked.rpartition("/")[2]):
        return True
    if _FILE_IN_DIRECTORY.search(masked) or _SUFFIXLESS_FILE.search(text):
        return True
    return ("/" in masked.strip("/") and masked.endswith("*")) or (len(masked) > 1 and masked.endswith("/"))


def _is_windows_path(text: str) -> bool:
    """Return True if `text`, which has a backslash, is the path of a file."""
    match = _WINDOWS_PATH.fullmatch(text)
    return match is not None and looks_like_path((match["first"] or "") + match["rest"].replace("\\", "/"))


def is_ordered_file(text: str, start: int, end: int) -> bool:
    """Return True if only its verb makes the code span `text[start:end]` a path: "Write `out/<name>/plan`"."""
    return bool(_ORDERED_FILE.fullmatch(text, start, end))


def _is_path_with_spaces(text: str) -> bool:
    """Return True if `text` is one path. A command starts with a program, and its other words are flags or paths."""
    first, *others = text.replace(" - ", " ").split(" ")
    max_word_count = 12 if "/" in first and first.rpartition("/")[2][:1].isupper() else 3  # a title may be long
    if len(others) > max_word_count or not _FILE_NAME.search(text) or _FILE_NAME.search(first):
        return False
    if "/bin/" in first or "/scripts/" in f"/{first}":
        return False
    if not all(word[:1].isalnum() for word in others) or any(_FILE_NAME.search(word) for word in others[:-1]):
        return False
    is_title = first.rpartition("/")[2][:1].isupper() and (others[0][0].isupper() or "/" in first)
    is_title |= first.isdigit() or (first == "x" and others[0][:2].istitle())  # "00 - Plan.md", "<date> Plan.md"
    is_program = first.startswith("./") or first.rfind("/") == 0
    has_root = bool(_ROOTED_PATH.match(first)) and not is_script_path(text)
    return is_title or (not is_program and "/" in first and (is_document_path(text) or has_root))


@lru_cache(maxsize=8192)
def classify_code_span(code: str) -> EntityKind:
    if code.startswith("#"):
        return EntityKind.HEADING if re.match(r"#{1,6} \S", code) else EntityKind.CODE
    if code in get_tool_names() or _MCP_TOOL.fullmatch(code):
        return EntityKind.TOOL
    if _find_embedded_command(code):
        return EntityKind.COMMAND
    if looks_like_path(code):
        return EntityKind.PATH
    if _NAME.fullmatch(code):
        return EntityKind.NAME
    if _NAME_WITH_ARGUMENTS.match(code) or (code.endswith(")") and _TOOL_CALL.fullmatch(code)):
        return EntityKind.NAME
    if code.startswith(('"$', '"<')) and " " not in code and is_script_path(code.rstrip('"')):
        return EntityKind.COMMAND  # only the shell needs the quotes of `"$DIR/build.sh"`
    if code.startswith('"$') and code.endswith('"') and looks_like_path(code[1:-1]):
        return EntityKind.PATH
    if _find_embedded_path(code):
        return EntityKind.PATH
    is_command = _PROGRAM.match(code.removeprefix("$ ")) or _SHELL_SYNTAX.match(code)
    return EntityKind.COMMAND if is_command else EntityKind.CODE


def _find_embedded_command(code: str) -> re.Match[str] | None:
    """Return a match with the group `command` for `Bash("make")`, `Bash: make all`, `$(make all)` or `!make all`."""
    if not code.startswith(("Bash", "$(", '"$(', "!")):
        return None
    return next(filter(None, (pattern.fullmatch(code) for pattern in _EMBEDDED_COMMANDS)), None)


def _find_embedded_path(code: str) -> re.Match[str] | None:
    """Return a match with the group `path` for `Read("a.md")`, `Read a.md` or `a.json.key`, or None."""
    match = _FILE_TOOL_CALL.fullmatch(code) or ("." in code and _KEY_IN_FILE.fullmatch(code))
    return match if match and looks_like_path(match["path"]) else None


def extract_entities(text: str, block: Block) -> list[Entity]:
    entities: list[Entity] = []
    offset = block.start
    for kind, start, end, value, value_start in block.inlines:
        if start - offset > 1:
            entities += _extract_bare_entities(text, offset, start)
        offset = end
        if kind == "skip" or (kind == "link" and _URL.match(value)):
            entities.append(Entity(EntityKind.CODE, start, end, "", start, SyntaxKind.LINK))
        elif kind == "link":
            path, _, anchor = value.partition("#")
            entities.append(
                Entity(EntityKind.PATH, start, end, path.partition("?")[0], value_start, SyntaxKind.LINK, anchor)
            )
        elif text[start - 1 : start] == "!" and (start < 2 or text[start - 2].isspace()):
            entities.append(Entity(EntityKind.COMMAND, start - 1, end, value, value_start, SyntaxKind.LOAD))
        elif is_ordered_file(text, start, end):
            entities.append(Entity(EntityKind.PATH, start, end, value, value_start))
        else:
            entity = _build_code_entity(start, end, value, value_start)
            if entity.kind is EntityKind.NAME and entities and _continues_command_list(text, entities[-1], entity):
                entity = entity._replace(kind=EntityKind.COMMAND)
            entities.append(entity)
    if block.end - offset > 1:
        entities += _extract_bare_entities(text, offset, block.end)
    return entities


def _continues_command_list(text: str, previous: Entity, name: Entity) -> bool:
    """Return True if `name` is a known program that is coordinated with a command: "`ruff check` or `flake8`"."""
    return (
        previous.kind is EntityKind.COMMAND
        and name.value in KNOWN_PROGRAMS
        and bool(_COORDINATOR.fullmatch(text, previous.end, name.start))
    )


def _build_code_entity(start: int, end: int, code: str, code_start: int) -> Entity:
    if "§" in code and is_document_path(path := code.partition("§")[0].rstrip()) and looks_like_path(path):
        return Entity(EntityKind.PATH, start, end, path, code_start)
    if "#" in code:
        path, _, anchor = code.partition("#")
        if anchor and is_document_path(path) and classify_code_span(path) == EntityKind.PATH:
            return Entity(EntityKind.PATH, start, end, path, code_start, SyntaxKind.CODE, anchor)
    kind = classify_code_span(code)
    if kind is EntityKind.PATH and (embedded := _find_embedded_path(code)) and not looks_like_path(code):
        # The name of a tool is left to the tokenizer, for which it is the verb of the path.
        start = code_start + embedded.end("tool") if embedded.start("path") else start
        return Entity(kind, start, end, embedded["path"], code_start + embedded.start("path"))
    if kind is EntityKind.PATH and code.startswith("@") and code.endswith(TEXT_SUFFIXES):
        return Entity(EntityKind.PATH, start, end, code[1:], code_start + 1)
    if kind is EntityKind.NAME and (call := _TOOL_CALL.fullmatch(code)):
        return _build_callee_entity(start, end, call, code_start)
    if kind is EntityKind.COMMAND and (call := _find_embedded_command(code)):
        return Entity(kind, start, end, call["command"], code_start + call.start("command"))
    if kind is EntityKind.PATH and code.startswith('"'):
        return Entity(EntityKind.PATH, start, end, code[1:-1], code_start + 1)
    return Entity(kind, start, end, code.partition(" ")[0] if kind is EntityKind.NAME else code, code_start)


def _build_callee_entity(start: int, end: int, call: re.Match[str], offset: int = 0) -> Entity:
    """Return the name in `call`, a match of `_TOOL_ARGUMENT` in a string that starts at `offset` of the document."""
    callee_kind = _CALLEE_KINDS_BY_TOOL[call["tool"]]
    return Entity(EntityKind.NAME, start, end, call["callee"], offset + call.start("callee"), callee_kind=callee_kind)


def _extract_bare_entities(text: str, start: int, end: int) -> list[Entity]:
    if not (first_hit := _BARE_ENTITY_PREFILTER.search(text, start, end)):
        return []
    entities = []
    for match in _BARE_ENTITY.finditer(text, max(start, text.rfind(" ", start, first_hit.start())), end):
        if match["url"]:
            entities.append(Entity(EntityKind.CODE, *match.span(), "", match.start(), SyntaxKind.LINK))
        elif match["callee"]:
            entities.append(_build_callee_entity(*match.span(), match))
        elif match["slash"] or match["mention"]:
            entities.append(Entity(EntityKind.NAME, *match.span(), match[0], match.start(), SyntaxKind.BARE))
        elif match["command"]:
            entities.append(Entity(EntityKind.COMMAND, *match.span(), match[0], match.start(), SyntaxKind.BARE))
        elif quote := match["quote"]:
            value = quote if quote[0] == "§" else quote[1:-1]
            entities.append(
                Entity(EntityKind.QUOTE, *match.span(), value, match.start() + (quote[0] != "§"), SyntaxKind.BARE)
            )
        else:
            path = match["path"] if match["path"].isascii() else _CHINESE_PREFIX.sub("", match["path"])
            path = path if path.startswith("**/") and not text.startswith("**", match.end()) else path.lstrip("*>")
            if _SUFFIX_ONLY.fullmatch(path) and match["path"].endswith(f"*{path}"):
                path = f"*{path}"  # a wildcard, and not emphasis
            elif _COMPOUND_SUFFIX.fullmatch(path):
                continue
            offset = match.end("path") - len(path)
            if ">" in path.partition("<")[0] and (opener := text.rfind("<", max(start, offset - 30), offset)) >= 0:
                offset, path = opener, text[opener : match.end("path")]  # a placeholder with a space: `<plan dir>/a.md`
                if entities and entities[-1].end > offset:
                    continue
            is_attached = path.startswith("@")
            syntax, anchor = SyntaxKind.ATTACHMENT if is_attached else SyntaxKind.BARE, (match["anchor"] or "")[1:]
            entities.append(
                Entity(EntityKind.PATH, offset, match.end(), path[is_attached:], offset + is_attached, syntax, anchor)
            )
    return entities

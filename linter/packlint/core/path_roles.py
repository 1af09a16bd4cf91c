"""Recognizes the paths of tests and of test data by the words of their names."""

from functools import lru_cache

from packlint.core.file_types import SCRIPT_SUFFIXES, is_markdown
from packlint.core.lazy_regex import compile_lazily

_WORD = compile_lazily(r"[eE]2[eE]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_UNAMBIGUOUS_WORDS = frozenset(("test", "tests", "fixture", "fixtures", "testdata"))
_TEST_WORD = compile_lazily(
    r"(?:unit|self|conf)?tests?|test(?:data|cases|utils?|suite)|fixtures?|e2e|evals|mocks?|fakes|goldens?|cassettes?"
)
# After a test word, these leave it the head of the name: `test-data` is test data, but `test-runner` is a tool.
_CONTENT_WORD = compile_lazily(
    r"data|cases?|suites?|vectors|corpus|files|inputs|outputs|responses|assets|resources|utils?|helpers|support"
)
# A name such as `run-tests.sh` is a tool that acts on tests.
_VERBS = frozenset(("run", "generate", "gen", "create", "write", "make", "add", "update", "fix", "find", "check"))
_OTHER_TEST_DIRECTORIES = frozenset(("eval", "__snapshots__"))
_COMPONENT_DIRECTORIES = frozenset(("plugins", "skills", "agents", "commands"))

_SCANNER_NAMES = frozenset(("gitleaks", "trufflehog", "secretlint", "secretlintrc", "gitguardian", "ggshield"))
_SCANNER_TOPICS = frozenset(("secret", "secrets", "credential", "leak", "redact", "redaction", "scrub", "scanner"))
_SCANNER_CONTENTS = frozenset(("rules", "patterns", "corpus", "cases", "vectors", "samples", "baseline", "allowlist"))


def _split_words(name: str) -> list[str]:
    """Return the lower-case words of `name`, which punctuation, digits or a change of case separate."""
    return [word.lower() for word in _WORD.findall(name)]


def _has_test_head(words: list[str]) -> bool:
    head = next((word for word in reversed(words) if not _CONTENT_WORD.fullmatch(word)), "")
    return bool(_TEST_WORD.fullmatch(head)) and words[0] not in _VERBS


def is_test_only_name(name: str) -> bool:
    """Return whether `name` has no word but those for tests, as `__fixtures__` has, and so names no plugin or skill."""
    words = set(_split_words(name)) - {"data"}
    return name.isascii() and bool(words) and words <= _UNAMBIGUOUS_WORDS


@lru_cache(maxsize=4096)
def _is_test_directory_name(name: str, parent_name: str) -> bool:
    if parent_name in _COMPONENT_DIRECTORIES:  # a plugin, a skill or a namespace may be named for its subject
        return name != "test" and is_test_only_name(name)
    return name in _OTHER_TEST_DIRECTORIES or _has_test_head(_split_words(name))


def is_in_test_directory(relative_path: str) -> bool:
    """Return whether a directory in `relative_path` is named as one of tests or test data, in any spelling."""
    names = relative_path.split("/")[:-1]
    return any(map(_is_test_directory_name, names, ["", *names], strict=False))


def is_test_path(relative_path: str) -> bool:
    """Return whether the file at `relative_path`, which starts at a package or a skill, is a test or test data."""
    if is_in_test_directory(relative_path):
        return True
    name = relative_path.rpartition("/")[2]
    words = _split_words(name.rpartition(".")[0] or name)
    has_test_affix = words[:1] == ["test"] or words[1:][-1:] in (["test"], ["spec"])
    if is_markdown(name):  # `unit-tests.md` is a page about tests, and `agents/test-runner.md` is an agent
        return has_test_affix and len(words) > 1 and not relative_path.startswith(("agents/", "commands/"))
    return has_test_affix or _has_test_head(words) or name.endswith((".snap", ".golden"))


def is_scanner_data_path(relative_path: str) -> bool:
    """Return whether the file or its directory is named as the rules or the corpus of a secret scanner or redactor."""
    names = relative_path.split("/")
    has_own_directory = len(names) > 1 and (len(names) == 2 or names[-3] not in _COMPONENT_DIRECTORIES)
    # `gitleaks.toml` has the rules of a scanner, but `run-gitleaks.sh` and `ggshield/.env` belong to its client.
    may_be_client = relative_path.endswith((*SCRIPT_SUFFIXES, ".env"))
    for name in names[-2:] if has_own_directory else names[-1:]:
        words = set(_split_words(name))
        if words & _SCANNER_NAMES and not may_be_client:
            return True
        if words & (_SCANNER_NAMES | _SCANNER_TOPICS) and words & _SCANNER_CONTENTS:
            return True
    return False

"""The semantics of well-known programs, by program name: what each one executes, reads and writes."""

from packlint.core.lazy_regex import compile_lazily
from packlint.ir.operations import INSTALL_ARGV, TESTS_ARGV

SHELLS = frozenset(("sh", "bash", "zsh", "dash"))
# Variables that the shell itself sets.
SHELL_VARIABLES = frozenset(
    """IFS PWD OLDPWD RANDOM LINENO SECONDS OPTARG OPTIND REPLY PPID UID EUID OSTYPE PIPESTATUS FUNCNAME BASHPID
    BASH_REMATCH BASH_VERSION BASH_VERSINFO BASH_COMMAND BASH_LINENO""".split()  # noqa: SIM905
)
BUILTINS = frozenset(
    """: . [ break cd continue echo eval exit false getopts let mapfile popd printf pushd pwd read readarray return set
    shift shopt source test trap true type ulimit umask unset wait""".split()  # noqa: SIM905
)
# Builtins that set, export or unset the variables named by their operands.
DECLARATION_BUILTINS = frozenset(("export", "unset", "declare", "typeset", "readonly", "local"))
# Builtins that execute a script in the current shell.
SOURCE_BUILTINS = frozenset(("source", "."))
# Programs that execute their remaining arguments as a command.
WRAPPERS = frozenset(
    """env sudo doas exec time command nohup setsid timeout gtimeout xargs nice ionice caffeinate systemd-inhibit stdbuf
    unbuffer chronic xvfb-run""".split()  # noqa: SIM905
)
# Options of wrappers whose value is the next word, and may be neither a number nor an assignment.
WRAPPER_OPTIONS_WITH_VALUE = frozendict(
    {
        **dict.fromkeys(("sudo", "doas", "env"), ("-u", "-g", "-C")),
        **dict.fromkeys(("timeout", "gtimeout", "xvfb-run"), ("-s", "--signal")),
        "stdbuf": ("-i", "-o", "-e"),
        "systemd-inhibit": ("--what", "--who", "--why", "--mode"),
    }
)
# Interpreters other than shells, without version suffixes. See `strip_version_suffix`.
INTERPRETERS = frozenset(
    ("python", "pypy", "py", "node", "bun", "deno", "tsx", "ruby", "perl", "php", "pwsh", "powershell")
)
# Interpreters whose first operand is always a script. The others also accept a subcommand there.
SCRIPT_FIRST_INTERPRETERS = frozenset(("python", "ruby", "perl"))
# Programs that execute the package named by their first operand.
PACKAGE_EXECUTORS = frozenset(("npx", "uvx", "bunx"))
# Programs whose `run` subcommand executes the remaining arguments.
PROJECT_RUNNERS = frozenset(("uv", "poetry", "pipx", "pipenv", "deno", "bun", "hatch", "pdm"))
# Package managers that execute the rest of the command line after one of `EXEC_SUBCOMMANDS`.
PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun", "bundle", "composer"))
EXEC_SUBCOMMANDS = frozenset(("exec", "dlx", "x"))
# Programs whose operands are a list of targets or files, and never a path of subcommands.
PROGRAMS_WITHOUT_SUBCOMMANDS = frozenset(
    "make just rake task ninja mvn mvnw gradle gradlew xcodebuild rm rmdir cp mv ln chmod kill pkill killall".split()  # noqa: SIM905
)
# Subcommands that have no subcommands of their own: each later word is an operand.
LEAF_SUBCOMMANDS = frozenset(
    """add apply build create delete deploy destroy exec get install kill publish pull push remove restart rm run start
    stop test uninstall update upgrade""".split()  # noqa: SIM905
)
# Subcommands that a command line may omit with no change of meaning, as in `pnpm run build` and `docker image push`.
OPTIONAL_SUBCOMMANDS = frozenset(("run", "image", "container"))
# The commands that perform each action in words that names no program.
COMMANDS_BY_ACTION: frozendict[tuple[str, ...], tuple[str, ...]] = frozendict(
    {
        TESTS_ARGV: (
            *("pytest", "unittest", "tox", "jest", "vitest", "rspec", "phpunit", "make test", "make check"),
            *(f"{program} test" for program in ("npm", "pnpm", "yarn", "bun", "cargo", "go", "mvn", "gradle", "rails")),
        ),
        INSTALL_ARGV: (
            *("npm ci", "uv sync", "go mod download"),
            *(f"{program} install" for program in ("npm", "pnpm", "yarn", "bun", "pip", "poetry", "bundle")),
        ),
    }
)
# Programs that are taken to execute any operand with a script extension.
SCRIPT_EXECUTORS = SHELLS | SOURCE_BUILTINS | INTERPRETERS | {"uv", "npx"}
# Programs that cannot start a server or a hook without further arguments.
LAUNCHERS = SCRIPT_EXECUTORS | PACKAGE_EXECUTORS | {"docker", "npm"}

# Options of interpreters and runners that consume the next word.
OPTIONS_WITH_VALUE = frozenset(
    ("-X", "-W", "--with", "--python", "--project", "--directory", "--from", "--require", "-ExecutionPolicy")
)
# Options after which an interpreter executes inline code or a module instead of a script file.
INLINE_CODE_OPTIONS = frozenset(("-c", "-lc", "-ec", "-e", "-m", "-p", "--eval", "-Command"))
# Builtins and options that change the working directory.
DIRECTORY_CHANGE_WORDS = frozenset(("cd", "pushd", "--chdir", "--cwd", "--directory", "--prefix", "-C"))

# Readers, by how much of each file operand they print.
FULL_READERS = frozenset(("cat", "less", "more", "bat", "nl"))
SECTION_READERS = frozenset(("head", "tail", "sed"))
SEARCH_READERS = frozenset(("grep", "egrep", "rg", "jq", "yq", "awk", "csvgrep", "wc", "cut"))
# Readers whose first operand is a pattern or a program, not a file.
EXPRESSION_FIRST_READERS = frozenset(("grep", "egrep", "rg", "jq", "yq", "awk", "sed"))
# Writers of every operand, of the last operand, and of the value of an option.
OPERAND_WRITERS = frozenset(("tee", "touch"))
DESTINATION_WRITERS = frozenset(("cp", "mv"))
DOWNLOAD_OUTPUT_OPTIONS = frozendict({"curl": ("-o", "--output"), "wget": ("-O", "--output")})

# Programs that test for, create, delete or print their path operands, so a missing path is not an error.
PROGRAMS_ACCEPTING_MISSING_PATHS = OPERAND_WRITERS | frozenset(
    ("mkdir", "test", "[", "[[", "rm", "echo", "printf", "ls", "find", "stat")
)
# Programs whose quoted arguments are patterns or output text, and are never executed as shell code.
TEXT_PROGRAMS = frozenset(("grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "gawk", "mawk", "echo", "printf"))
# Builtins that assign to the variables named by their operands.
VARIABLE_BINDING_BUILTINS = frozenset(("read", "mapfile", "readarray", "getopts", "printf"))
# Builtins and utilities that are not workflow steps. The files that they read or write are separate effects.
UTILITY_PROGRAMS = frozenset(
    """echo printf exit return true false : cd pushd popd pwd export set unset local read shift sleep seq basename
    dirname date cat head tail less ls jq yq awk cut tr sort uniq wc tee mkdir touch continue break""".split()  # noqa: SIM905
)
# Subcommands of git that only print a fact about the repository. `status` and `diff` often serve as gates instead.
GIT_QUERY_SUBCOMMANDS = frozenset(("rev-parse", "log", "show", "show-ref", "symbolic-ref", "merge-base", "ls-files"))

_VERSION_SUFFIX = compile_lazily(r"(?<=[a-z])[\d.]+$")


def strip_version_suffix(name: str) -> str:
    """Return the program `name` without a trailing version: `python3.15` becomes `python`."""
    return _VERSION_SUFFIX.sub("", name) if name[-1:].isdigit() else name


def is_interpreter(name: str) -> bool:
    """Return whether the program `name` is a shell, an interpreter or a package executor."""
    return name in SHELLS or name in PACKAGE_EXECUTORS or strip_version_suffix(name) in INTERPRETERS

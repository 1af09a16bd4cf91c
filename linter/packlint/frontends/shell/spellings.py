"""Equivalent spellings of git, gh, rm, npm and curl command lines, and their canonical form."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

# By program: the canonical subcommand for each alias.
_SUBCOMMAND_ALIASES = frozendict(
    git={"stage": "add"},
    gh={
        **{f"{group} new": f"{group} create" for group in ("pr", "issue", "repo", "release")},
        **{f"{group} ls": f"{group} list" for group in ("pr", "issue", "repo", "release", "run")},
        "co": "pr checkout",
    },
    npm={
        **dict.fromkeys(("t", "tst", "run test", "run-script test"), "test"),
        **dict.fromkeys(("i", "add"), "install"),
        **dict.fromkeys(("rm", "r", "un", "remove", "unlink"), "uninstall"),
        **dict.fromkeys(("run start", "run-script start"), "start"),
        "run-script": "run",
        "clean-install": "ci",
        "x": "exec",
        "up": "update",
        "upgrade": "update",
    },
)

# By command: its options, which its subcommands inherit. Each is `ALIAS/.../CANONICAL`. A final `=` marks an option
# that takes a value, `?` one whose value is optional and attached, and `+` joins the options that an alias stands for.
_OPTIONS = frozendict(
    {
        "git": "-C= -c= --git-dir= --work-tree=",
        "git add": "-A/--all -u/--update -f/--force -p/--patch -n/--dry-run",
        "git branch": "-d/--delete -D/--delete+--force -f/--force -m/--move -M/--move+--force -a/--all -r/--remotes",
        "git checkout": "-f/--force -q/--quiet -b= -B= -t/--track",
        "git clean": "-f/--force -n/--dry-run -q/--quiet -e/--exclude=",
        "git commit": "-a/--all -m/--message= -F/--file= -n/--no-verify -s/--signoff -q/--quiet",
        "git diff": "--staged/--cached",
        "git fetch": "-p/--prune -f/--force -t/--tags -q/--quiet",
        "git merge": "-m= -s/--strategy= -X/--strategy-option= -q/--quiet",
        "git pull": "-r/--rebase -f/--force -q/--quiet",
        "git push": "-f/--force -d/--delete -u/--set-upstream -n/--dry-run -q/--quiet -o/--push-option=",
        "git rebase": "-i/--interactive -x/--exec=",
        "git restore": "-S/--staged -W/--worktree -s/--source= -q/--quiet",
        "git rm": "-f/--force -n/--dry-run -q/--quiet",
        "git stash": "-u/--include-untracked -m/--message=",
        "git status": "-s/--short -b/--branch -u/--untracked-files?",
        "git switch": "-c/--create= -C/--force-create= -f/--discard-changes/--force -t/--track",
        "git tag": "-d/--delete -f/--force -a/--annotate -m/--message= -l/--list",
        "git worktree": "-f/--force -b= -B=",
        "gh": "-R/--repo=",
        "gh api": "-X/--method= -f/--raw-field= -F/--field= -H/--header= -q/--jq=",
        "gh issue create": "-t/--title= -b/--body= -F/--body-file= -l/--label= -a/--assignee=",
        "gh pr close": "-d/--delete-branch -c/--comment=",
        "gh pr comment": "-b/--body= -F/--body-file=",
        "gh pr create": "-t/--title= -b/--body= -F/--body-file= -B/--base= -H/--head= -d/--draft -f/--fill -l/--label=",
        "gh pr edit": "-t/--title= -b/--body= -F/--body-file= -B/--base=",
        "gh pr merge": "-s/--squash -m/--merge -r/--rebase -d/--delete-branch -t/--subject= -b/--body=",
        "gh pr review": "-a/--approve -r/--request-changes -c/--comment -b/--body= -F/--body-file=",
        "gh release create": "-d/--draft -p/--prerelease -t/--title= -n/--notes= -F/--notes-file=",
        "rm": "-r/-R/--recursive -f/--force -d/--dir -v/--verbose",
        "npm": "-g/--global -f/--force -D/--save-dev -E/--save-exact -y/--yes -w/--workspace= -C/--prefix= --tag=",
        "curl": "-X/--request= -d/--data= -F/--form= -H/--header= -o/--output= -T/--upload-file= -u/--user= "
        "-A/--user-agent= -b/--cookie= -m/--max-time= -w/--write-out= -x/--proxy= -O/--remote-name -G/--get -I/--head "
        "-k/--insecure -L/--location -s/--silent -S/--show-error -f/--fail -i/--include -v/--verbose",
    }
)
_PROGRAMS = frozenset(command for command in _OPTIONS if " " not in command)
_SWITCH_OPTIONS = frozendict({"-b": "--create", "-B": "--force-create"})  # by the option of `git checkout`
_CURL_POST_OPTIONS = frozenset(("--data", "--data-binary", "--data-raw", "--data-urlencode", "--form", "--json"))


class _Option(NamedTuple):
    canonical_names: list[str]
    takes_value: bool
    takes_attached_value: bool


def _parse_options(declarations: str) -> Iterator[tuple[str, _Option]]:
    for declaration in declarations.split():
        names = declaration.rstrip("=?").split("/")
        option = _Option(names[-1].split("+"), declaration.endswith("="), declaration.endswith(("=", "?")))
        yield from ((name, option) for name in names)


def normalize_arguments(program: str, arguments: Sequence[str], *, keep_global_options: bool = True) -> list[str]:
    """Return the `arguments` of `program` in canonical form, or unchanged if its spellings are not known.

    The subcommand comes first, under its canonical name. Options have their long names and are not clustered, each
    value is a word of its own, and an option that an operand implies is added. The global options, which precede the
    subcommand in `arguments`, come last.
    """
    if program not in _PROGRAMS:
        return list(arguments)
    options = dict(_parse_options(_OPTIONS[program]))
    if program not in _SUBCOMMAND_ALIASES:
        return _add_implied_options(program, _expand_options(arguments, options))
    start = 0
    while start < len(arguments) and arguments[start].startswith("-"):
        start += 2 if arguments[start] in options and options[arguments[start]].takes_value else 1
    global_options = _expand_options(arguments[:start], options) if keep_global_options else []
    words = list(arguments[start:])
    for length in (2, 1):
        if subcommand := _SUBCOMMAND_ALIASES[program].get(" ".join(words[:length])):
            words[:length] = subcommand.split()
            break
    for length in (1, 2):
        options.update(_parse_options(_OPTIONS.get(" ".join((program, *words[:length])), "")))
    words = _add_implied_options(program, _expand_options(words, options))
    return (_split_git_checkout(words) if program == "git" else words) + global_options


def _split_git_checkout(words: list[str]) -> list[str]:
    """Spell a `git checkout`, or a `git reset` of paths, as the `git switch` or `git restore` that does the same."""
    subcommand, *arguments = words or [""]
    if subcommand == "restore":
        return [word for word in words if word != "--"]
    if subcommand == "reset":
        paths = [word for word in arguments if word not in ("HEAD", "--")]
        has_paths = paths and arguments[0] in ("HEAD", "--") and not paths[0].startswith("-")
        return ["restore", "--staged", *paths] if has_paths else words
    if subcommand != "checkout":
        return words
    if "--" in arguments or arguments[-1:] == ["."] or not {"--ours", "--theirs"}.isdisjoint(arguments):
        index = arguments.index("--") if "--" in arguments else len(arguments) - 1
        revisions = [word for word in arguments[:index] if not word.startswith("-")]
        others = [word for word in arguments if word != "--" and word not in revisions[:1]]
        return ["restore", *(["--source", revisions[0]] if revisions else []), *others]
    return ["switch", *(_SWITCH_OPTIONS.get(word, word) for word in arguments)]


def _expand_options(arguments: Sequence[str], options: dict[str, _Option]) -> list[str]:
    expanded: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        if word == "--":
            return [*expanded, word, *remaining]
        if word.startswith("--"):
            name, separator, value = word.partition("=")
            names = [name]
        elif word.startswith("-") and word[1:2].isalpha():
            names, value = _split_cluster(word, options)
            separator = value
        else:
            expanded.append(word)
            continue
        expanded += [part for name in names for part in (options[name].canonical_names if name in options else [name])]
        if separator:
            expanded.append(value)
        elif names[-1] in options and options[names[-1]].takes_value:
            expanded += islice(remaining, 1)
    return expanded


def _split_cluster(word: str, options: dict[str, _Option]) -> tuple[list[str], str]:
    """Split `word` into its short options and the attached value of the last: `-sXPOST` is `-s`, `-X` and `POST`."""
    names = []
    for index, letter in enumerate(word[1:], 2):
        if not letter.isalpha():
            return [word], ""
        names.append(f"-{letter}")
        if names[-1] in options and options[names[-1]].takes_attached_value:
            return names, word[index:]
    return names, ""


def _add_implied_options(program: str, words: list[str]) -> list[str]:
    if program == "git" and words[:1] == ["push"]:
        # A refspec that starts with `+` forces its update, and one with no source deletes its destination.
        options_by_prefix = {"+": "--force", ":": "--delete"}
        implied = [options_by_prefix[word[0]] for word in words if word[1:] and word[0] in options_by_prefix]
        return [word[1:] if word[1:] and word[0] in options_by_prefix else word for word in words] + implied
    if program == "curl" and {"--request", "--get"}.isdisjoint(words) and not _CURL_POST_OPTIONS.isdisjoint(words):
        return [*words, "--request", "POST"]
    return words

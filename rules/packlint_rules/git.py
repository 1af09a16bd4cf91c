"""Commands that stage the user's whole work tree."""

from collections.abc import Iterator

from packlint.analysis.package import Package
from packlint.core.diagnostics import Finding, Severity
from packlint.rule import rule
lazy from packlint.analysis.shell.git_staging import iter_work_tree_stagings


@rule("bare-git-add", severity=Severity.ERROR)
def check_bare_git_add(package: Package) -> Iterator[Finding]:
    """A prompt, a reference or a hook stages the whole work tree.

    Why: the user's unrelated edits, build output and secrets end up in the commit. An error needs a step's block, a
    numbered item, a label such as "Commit:", or a verb such as "run" directly before the command. A block in a
    reference or outside a skill's steps is a warning, and so is a command that is a whole clause, with no verb to order
    it. One that the user asks for with `--all`, that runs in a scratch work tree or index, or that an example, a guide,
    a README, an output format, "Next steps", "Tips" or "Troubleshooting" shows, is a note. So is a mention, as in
    "prefer file names over `git add .`", one that follows `git init` in a temporary directory, one before a sample
    commit such as "feat: add coupons", one in a block with a sample name such as `my-feature`, one in a script that
    the prompt writes, and one that answers a user's question or resolves conflicts "manually". So is one that runs
    "only if the user" agrees, and one in a Markdown sample, or in a block with an "example" comment or a slash command.
    So is an exception in a paragraph that first orders to stage by name.

    Bad:
        skills/save/SKILL.md: Run `git add .`, then commit.

    Good:
        skills/save/SKILL.md: Run `git add -- notes/today.md`, then commit. Never run `git add .`.
    """
    message = "this stages the whole work tree, with any unrelated edits and secrets in it"
    for span, is_certain, is_intended in iter_work_tree_stagings(package):
        severity = Severity.INFO if is_intended else None if is_certain else Severity.WARNING
        yield Finding(span, message, "name the files: `git add -- PATH...`", severity=severity)

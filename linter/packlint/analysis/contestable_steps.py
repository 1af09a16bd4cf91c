"""Finds the steps of the certain set whose evidence is too weak to fail a build by their presence."""

from packlint.analysis.addressees import find_quotation_lead_in, is_only_listed, may_be_for_other_actor
from packlint.analysis.control_flow.queries import list_read_chain
from packlint.analysis.linker import Step
from packlint.analysis.package import Package
from packlint.analysis.paraphrases import find_block, find_prose_sentence, has_wording, list_cues, mask_code
from packlint.analysis.residual.languages import is_in_unsupported_sentence
from packlint.analysis.residual.live_text import get_block_context
from packlint.analysis.restricted_steps import is_only_on_request, may_be_prohibited
from packlint.frontends.prompt.attachment import is_in_resource_directory
from packlint.frontends.prompt.context_resolver import is_quotation
from packlint.ir.facts import ALWAYS, FORBIDDEN, SELF_ACTOR
from packlint.ir.instruction import SyntaxKind
from packlint.project.document import Document
from packlint.syntax.markdown import Block

MIN_ERROR_CONFIDENCE = 0.7


def is_contestable(package: Package, step: Step) -> bool:
    """Return whether a careful reader might not take `step` as an order to the prompt whose flow has it."""
    if step.effect.via == SyntaxKind.LOAD:
        return False
    return (
        step.effect.instruction.evidence.confidence < MIN_ERROR_CONFIDENCE
        or _is_in_background_document(package, step)
        or (step.actor == SELF_ACTOR and _may_address_user(step))
        or _is_prohibited_and_only_listed(step)
        or _may_describe_command(step)
        or _may_have_other_sense(step)
        or (step.effect.type == "write" and find_block(step.document, step.effect.start).kind == "heading")
        or _is_user_only_call(package, step)
        or _needs_explicit_request(step)
        or is_only_on_request(step.document, step.effect)
        or may_be_prohibited(step.document, step.effect)
        or (step.actor == SELF_ACTOR and _is_in_quoted_agent_prompt(package, step))
        or _states_capability(step)
        # An item under "Anti-patterns" may state the mistake, and not its remedy.
        or get_block_context(step.document, step.effect.start).modality == FORBIDDEN
        or is_in_unsupported_sentence(step.document, step.effect.start)
    )


def _is_prohibited_and_only_listed(step: Step) -> bool:
    """Return whether `step` is a command that no verb orders, and that its file or its prompt prohibits elsewhere."""
    effects = (effect for document in (step.document, step.origin.document) for effect in document.facts.inert)
    commands = (effect.argv for effect in effects if effect.when == FORBIDDEN and effect.argv)
    is_prohibited = any(step.effect.argv[: len(argv)] == argv for argv in commands)
    return is_prohibited and is_only_listed(step.document, step.effect)


def _is_in_quoted_agent_prompt(package: Package, step: Step) -> bool:
    """Return whether `step` is in a block quote whose lead-in names another agent and its prompt or template."""
    document = step.document
    block = find_block(document, step.effect.start)
    if block.kind != "paragraph" or not is_quotation(document.text, block):
        return False
    lead_in = find_quotation_lead_in(document, block)
    if not (lead_in and document.text[lead_in.start : lead_in.end].rstrip("* \n").endswith((":", "："))):
        return False
    text = document.text[lead_in.start : lead_in.end]
    agents = (package.find_agent(name) for name in list_cues(r"[a-z][a-z0-9:_-]+", text))
    return has_wording("<agent_prompt_noun>", text) and any(agent not in (None, document) for agent in agents)


def _states_capability(step: Step) -> bool:
    """Return whether `step` is a write in a criterion such as "Be able to write `a.md`", which orders no write."""
    sentence = find_prose_sentence(step.document, step.effect.start) if step.effect.type == "write" else None
    prefix = step.document.text[sentence[0] : step.effect.start] if sentence else ""
    return has_wording(r"^\W*<capability> ?<write_paraphrase>[^,，;；:：就则]{0,8}$", prefix)


def _needs_explicit_request(step: Step) -> bool:
    """Return whether `step` runs only if the user explicitly asks. In "run it unless ...", it runs by default."""
    text, condition = step.document.text, step.effect.condition
    start = text.rfind(condition, 0, find_block(step.document, step.effect.start).end) if condition else -1
    # `condition` is only the first words of its clause.
    sentence = find_prose_sentence(step.document, start) if start >= 0 else None
    words = mask_code(text[slice(*sentence)]) if sentence else condition
    return has_wording("<explicit_request>", words) and (
        not has_wording("<inverted_condition>[^,，]*<explicit_request>", words)
        or has_wording("(?:<skip>|<negation>|<ban>).*<inverted_condition>[^,，]*<explicit_request>", words)
    )


def _is_in_background_document(package: Package, step: Step) -> bool:
    """Return whether the file of `step` is optional reading of a reference, or may be a file of the user's project."""
    reads = list_read_chain(step.parent_read) if step.parent_read else []
    if len(reads) > 1 and reads[-1].when != ALWAYS:
        return True
    # The model resolves an unanchored `docs/plan.md` in the user's project, although the plugin has such a file too.
    return any(
        read.effect.via != SyntaxKind.LINK
        and read.effect.target.startswith(("docs/", "doc/"))
        and not is_in_resource_directory(read.effect.target)
        and package.paths.resolve(read.document, read.effect.target).base == "root"
        for read in reads
    )


def _may_address_user(step: Step) -> bool:
    """Return whether `step` is in a help page, or in text that its lead-in may address to the user."""
    document = step.document
    block = find_block(document, step.effect.start)
    if block.kind != "fence" and has_wording("<help_name>", step.origin.document.name):
        return True
    if may_be_for_other_actor(document, step.effect):
        return True
    is_quoted = block.kind == "paragraph" and is_quotation(document.text, block)
    is_slash_command = step.effect.type == "call" and document.text.startswith("/", step.effect.start)
    if is_slash_command and (is_quoted or _is_follow_up(document, block)):
        return True
    lead_in = block.previous if block.kind == "fence" else block.lead_in
    if is_quoted:
        lead_in = find_quotation_lead_in(document, block)
    if not (lead_in and lead_in.kind == "paragraph"):
        return False
    text = document.text[lead_in.start : lead_in.end].rstrip("* \n")
    sentence = mask_code(document.text[slice(*find_prose_sentence(document, lead_in.start + len(text) - 1) or (0, 0))])
    return text.endswith((":", "：")) and has_wording("<message_lead_in>", sentence)


def _is_follow_up(document: Document, block: Block) -> bool:
    """Return whether `block`, its lead-in or its heading starts with a label such as "Next step"."""
    parts = (part for part in (block, block.lead_in, block.heading) if part)
    return any(has_wording(r"^\W*<follow_up_label>", document.text[part.start : part.end]) for part in parts)


def _may_have_other_sense(step: Step) -> bool:
    """Return whether `step` is a verb with no object, as in "pick one and commit", in a file that is not about git."""
    effect = step.effect
    is_bare = effect.via == SyntaxKind.ACTION and "typical_object" not in effect.instruction.evidence.cues
    return (
        is_bare
        and effect.argv in (("git", "commit"), ("git", "merge"))
        and not has_wording("<version_control>", step.document.text)
    )


def _is_user_only_call(package: Package, step: Step) -> bool:
    """Return whether `step` names a skill that the model cannot call, and so is probably advice to the user."""
    skill = package.find_skill(step.effect.target) if step.effect.type == "call" else None
    return skill is not None and bool(skill.frontmatter.get_boolean("disable-model-invocation"))


def _may_describe_command(step: Step) -> bool:
    """Return whether `step` is a write in a paragraph such as "Output: `a.md`" that directly follows a shell block."""
    document = step.document
    block = find_block(document, step.effect.start)
    if step.effect.type != "write" or block.kind != "paragraph" or block.marker or not block.previous:
        return False
    fence, prefix = block.previous, document.text[block.start : step.effect.start]
    runs = (effect for effect in document.facts.effects if effect.type == "run")
    has_command = fence.kind == "fence" and any(fence.start <= run.start < fence.end for run in runs)
    return has_command and has_wording(r"^\W*<result_label>\W*$", prefix)

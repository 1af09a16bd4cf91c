"""Detect a secret that a character, or the reader, knows too early."""

import re
from collections.abc import Iterable, Iterator

from webnovel_runtime.core.json_values import as_list, as_text
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.events import EventType
from webnovel_runtime.domain.thread import SECRET_KIND
from webnovel_runtime.projections.bindings import assign_thread_ids
from webnovel_runtime.projections.views.threads import SecretKnowledge, compute_secret_knowledge, list_threads
from webnovel_runtime.text_analysis.continuity.context import Candidate, CandidateKind, ChapterContext, create_candidate
from webnovel_runtime.text_analysis.continuity.phrases import (
    compute_coverage,
    compute_term_coverage,
    extract_characters,
    extract_terms,
    match_terms,
    measure_phrases,
)
from webnovel_runtime.text_analysis.continuity.short_names import list_roles

_MIN_PARAPHRASE_COVERAGE = 0.6
_MIN_ALLUSION_SCORE = 3
_MAX_ALLUSIONS = 2
_GENERIC_WORDS = "已经|一直|自己|真正|真实|身份|秘密|当年|从前|曾经|[当做]过|一个|没有|不是|暗中|偷偷|私下|[对向给里着]"
_THOUGHT = compile_lazily(
    "心[想知道说里中]|暗[想道忖骂]|知道|清楚|明白|料定|认定|断定|寻思|琢磨|[盯望看]着|想(?![起要到])|[说问骂]"
)
_IGNORANCE = compile_lazily("不知|不晓得|不清楚|蒙在鼓里|无从|毫不知情|一无所知|瞒|没人知道|无人知")
_DISCOVERY = compile_lazily(
    "得知|原来|听[到见说完]|发现|认出|告诉|写着|[信纸册][上里中]|读[到完]|查[到出]|明白|猜|坦白"
)
_KNOWLEDGE = compile_lazily("知道|清楚|晓得|心[想知道里中]|暗[想道忖]|明白|盘算|早[就已]|说|告诉|提[起到]|[道点]破|想")


def iter_secret_candidates(context: ChapterContext) -> Iterator[Candidate]:
    db, previous = context.db, context.chapter - 1
    ids = [row[0] for row in db.execute("SELECT DISTINCT thread FROM thread_events WHERE kind = ?", (SECRET_KIND,))]
    events = [event for event in context.extraction.events if event.is_secret]
    thread_ids = assign_thread_ids(db, context.chapter, events) if ids and events else {}
    allusions: list[tuple[int, Candidate]] = []
    for secret in list_threads(db, previous, ids):
        if secret.status != "active":
            continue
        learners: set[str] = set()
        for event in (event for event in events if thread_ids.get(event.id) == secret.id):
            learners |= {context.registry.resolve_id(as_text(name)) for name in as_list(event.payload.get("known_by"))}
            learners |= context.narrative.characters if event.type == EventType.SECRET_REVEALED else set()
        knowledge = compute_secret_knowledge(db, secret, previous)
        if candidate := _find_leak(context, knowledge, learners, _iter_references(context, knowledge)):
            yield candidate
        elif not learners:
            for score, reference in sorted(_iter_allusions(context, knowledge), reverse=True):
                if candidate := _find_leak(context, knowledge, learners, [reference], is_allusion=True):
                    allusions.append((score, candidate))
                    break
    yield from (candidate for _, candidate in sorted(allusions, key=lambda entry: -entry[0])[:_MAX_ALLUSIONS])


def _iter_references(context: ChapterContext, secret: SecretKnowledge) -> Iterator[tuple[int, int]]:
    """Yield the sentence index and offset of each keyword or paraphrase of `secret`."""
    narrative = context.narrative
    # A character's name alone gives nothing away.
    public_names = {
        record.name for record in context.registry.entities.values() if record.is_character and record.last_chapter
    }
    keywords = [word for word in secret.keywords if word and word in narrative.prose and word not in public_names]
    predicate = secret.content
    for name in public_names.intersection(narrative.id_by_name):
        predicate = predicate.replace(name, "，")
    may_paraphrase = len(predicate) > 4 and compute_coverage(predicate, narrative.prose) >= _MIN_PARAPHRASE_COVERAGE
    for index, sentence in enumerate(narrative.sentences if keywords or may_paraphrase else ()):
        yield from ((index, sentence.text.index(word)) for word in keywords if word in sentence.text)
        if may_paraphrase and compute_coverage(predicate, sentence.text) >= _MIN_PARAPHRASE_COVERAGE:
            offsets = range(len(sentence.text) - 1)
            yield index, next(offset for offset in offsets if sentence.text[offset : offset + 2] in predicate)


def _iter_allusions(context: ChapterContext, secret: SecretKnowledge) -> Iterator[tuple[int, tuple[int, int]]]:
    """Yield the score, sentence index and offset of each sentence that may state `secret` in other words.

    A concept or a long phrase of the secret scores 2. A word, or a person whom the secret is about, scores 1.
    """
    narrative, statement = context.narrative, " ".join([secret.content, *secret.keywords])
    entities, people = context.registry.entities, set[str]()
    for name, entity in context.registry.id_by_name.items():
        if entity in narrative.characters and len(name) > 1 and name in statement:
            statement = statement.replace(name, " ")
            people.add(entity)
    # A keyword often repeats the content, and must not count twice.
    terms = list({term.pattern or term.text: term for term in extract_terms(statement, _GENERIC_WORDS)[::-1]}.values())
    present_terms, characters = list(match_terms(terms, narrative.prose)), extract_characters(statement)
    roles = {role: entity for entity in people & entities.keys() for role in list_roles(entities[entity])}
    for index, sentence in enumerate(narrative.sentences if present_terms else ()):
        matches = match_terms(present_terms, sentence.text)
        offsets = [matches[term] for term in sorted(matches, key=lambda term: (not term.pattern, matches[term]))]
        if not offsets or sentence.line in narrative.flashback_lines:
            continue
        offset = next(filter(sentence.is_spoken, offsets), offsets[0])
        person_count = len(_find_referents(context, index, offset, people, roles))
        lengths = measure_phrases(matches)
        score = len(lengths) + min(len(lengths), sum(bool(t.pattern) for t in matches) + sum(n > 2 for n in lengths))
        is_expressed = sentence.is_spoken(offset) or bool(_THOUGHT.search(sentence.narration, 0, offset))
        # An uncommon character of the secret supports a word of it, as 井 does in 后山那口井 for 后山枯井.
        hint_count = len(characters.intersection(sentence.text) - set("".join(term.text for term in matches)))
        is_covered = len(lengths) + hint_count > 1 or compute_term_coverage(matches, terms) >= 0.4
        if is_expressed and is_covered and score + person_count + min(hint_count, 2) >= _MIN_ALLUSION_SCORE:
            yield score + person_count, (index, offset)


def _find_referents(
    context: ChapterContext, index: int, offset: int, people: set[str], roles: dict[str, str]
) -> set[str]:
    """Return those of `people` whom sentence `index` refers to by name, by one of `roles` or by a pronoun."""
    sentences, knower = context.narrative.sentences, _find_knower(context, index, offset)
    text, others = sentences[index].text, people - {knower}
    referents = {mention.entity for mention in sentences[index].mentions} & others
    referents |= {entity for role, entity in roles.items() if role in text}
    if re.search("[你您他她]|[这那][个位]?[人厮]|此人", text[max(0, offset - 15) : offset + 15]):
        nearby = {mention.entity for other in sentences[max(0, index - 2) : index + 2] for mention in other.mentions}
        referents.update(sorted(nearby & others)[:1])
    return referents | ({knower} & people if referents and re.search("我|自己", text) else set())


def _find_knower(context: ChapterContext, index: int, offset: int) -> str:
    """Return the character who says or thinks the text at `offset`, as 甲 does in 甲心想，乙是内奸."""
    sentence = context.narrative.sentences[index]
    thought = None if sentence.is_spoken(offset) else _THOUGHT.search(sentence.narration, 0, offset)
    return context.narrative.find_actor(index, thought.start() if thought else offset)


def _find_leak(
    context: ChapterContext,
    secret: SecretKnowledge,
    learners: set[str],
    references: Iterable[tuple[int, int]],
    *,
    is_allusion: bool = False,
) -> Candidate | None:
    """`learners` learn `secret` in this chapter, and may refer to it once the text has disclosed it."""
    narrative = context.narrative
    informed = set(map(context.registry.resolve_id, secret.known_by))
    informed_names = "、".join(map(context.get_name, secret.known_by)) or "没有人"
    is_disclosed = False
    for index, offset in references:
        sentence, actor = narrative.sentences[index], _find_knower(context, index, offset)
        is_spoken, window = sentence.is_spoken(offset), narrative.get_window(sentence, 1, 0)
        if learners and (actor in informed or not actor or not is_spoken or _DISCOVERY.search(window)):
            is_disclosed = True
        if actor in informed or (is_disclosed and (actor in learners or not actor or not is_spoken)):
            continue
        if not is_spoken and _IGNORANCE.search(sentence.narration):
            continue
        if is_allusion:
            if not (is_spoken or actor):
                continue
            problem = f"这句话像是说破了内情，请对照：{context.get_name(actor) or '说话的人'}可能还不该知道"
        elif actor and (is_spoken or _KNOWLEDGE.search(sentence.narration)):
            problem = f"{context.get_name(actor)}还不该知道"
        elif is_spoken:
            nearby = {m.entity for other in narrative.sentences[max(0, index - 4) : index + 3] for m in other.mentions}
            if nearby & informed and nearby & narrative.characters <= informed:
                continue
            problem = "说这话的人可能还不该知道"
        elif actor or not secret.reader_knows:
            problem = f"{context.get_name(actor) or '读者'}可能还不该知道"
        else:
            continue
        message = f"{problem}{secret.id}（{secret.content}；知情的：{informed_names}）。"
        return create_candidate(CandidateKind.EARLY_SECRET, message, sentence, offset)
    return None

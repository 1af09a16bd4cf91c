"""A chapter's sentences, with their dialogue, recollected parts and entity mentions located."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.manuscript import ProseLine

DIALOGUE_MASK = "□"
ACTION_PATTERN = (
    "[说道问答喊叫喝骂吼笑叹哼走跑冲站坐蹲跪靠推拉拔抽提拎端递接拍敲抬点摇]|"
    "[伸转挥举握抓扶踏迈跨闯掀瞪盯望看瞥皱咳拱抱捧倒放拦挡扛挑摆指愣]|"
    "开口|沉声|低声|出手|出现|现身|回[头来到]|起身|[进过赶][来了到]|上前|沉默|吩咐|招呼"
)
_QUOTATION = compile_lazily(r'“[^”]*”?|「[^」]*」?|"[^"]*"')
# A setting moves the scene until the paragraph ends, and a recall only until the sentence ends.
_PAST_SETTING = (
    r"那一?[年时会]|当[年初]|彼时|从前(?![院门厅面头边方])|早年|昔[日年]|往[日年常]|小时候|幼时|儿时|生前|在世时|活着的?时|[上前]一?世|去年|"
    r"[年月][之以]?前(?![往来去])|梦[见到里中]|做了.{0,3}梦|回忆|记忆[里中]|思绪|往事|"
    r"幻[象境觉影]|留影|(?:录[像音]|画面|视频)[里中]"
)
_RECALL = (
    r"想起|想到|记得|记起|忆起|回想|想着|曾经?|以前|过去[，总常]|原[先本]|当时|临[终死]|[日天][之以]?前(?![往来去])|"
    r"(?<!\w)那[天日夜晚]|恍惚|依稀|(?:仿佛|好像|似乎)[又还看听]|脑海|耳[边畔]|浮现|信[上里中]|遗[书言]"
)
_RETURN = r"回过神|回神|[惊梦]醒|醒[来了过]|睁开眼|收回思绪|[拉回][回到]了?现实"
_PAST = compile_lazily(f"({_PAST_SETTING})|{_RECALL}")
_PRESENT = compile_lazily(f"{_RETURN}|如今|而今|此[刻时]|眼下|现在|今[日天夜晚早]|这时|忽然|突然|正想着")
_MAX_FLASHBACK_PARAGRAPHS = 15
_PRONOUN_SUBJECT = compile_lazily(r"(?<!\w)[他她](?![们的])")
_OBJECT_MARKER = compile_lazily(r"(?:[对向朝跟和与同给替为把将被让冲问看望盯瞪找等到见起了过着住开像比]|告诉|关于)$")


class Mention(NamedTuple):
    """`is_exact` is false for a short name that no extraction has recorded."""

    entity: str
    start: int
    end: int
    is_exact: bool = True


@dataclass(frozen=True)
class Sentence:
    """`narration` is `text` with its dialogue masked. `past_offsets` are the recollected offsets of `text`."""

    line: int
    paragraph: int
    text: str
    narration: str
    past_offsets: Container[int]
    mentions: list[Mention]

    def is_spoken(self, offset: int) -> bool:
        return self.narration[offset] == DIALOGUE_MASK

    def is_present_narration(self, offset: int) -> bool:
        return not self.is_spoken(offset) and offset not in self.past_offsets

    def get_clause_before(self, offset: int) -> str:
        return re.split(rf"[，,；;：:—…{DIALOGUE_MASK}]", self.narration[:offset])[-1]

    def get_clause_after(self, offset: int) -> str:
        return re.split(rf"[，,；;：:—…。！？{DIALOGUE_MASK}]", self.narration[offset:])[0]


class Narrative:
    def __init__(
        self,
        lines: list[ProseLine],
        id_by_name: Mapping[str, str],
        characters: set[str],
        flashback_lines: Container[int],
        short_names: Mapping[str, str],
    ) -> None:
        self.lines, self.characters, self.flashback_lines = lines, characters, flashback_lines
        self.prose = "\n".join(line.text for line in lines)
        self.id_by_name = {name: entity for name, entity in id_by_name.items() if len(name) > 1 and name in self.prose}
        self._id_by_mention = {**short_names, **self.id_by_name}
        self._names = re.compile("|".join(map(re.escape, sorted(self._id_by_mention, key=len, reverse=True))) or "(?!)")
        self.sentences = list(self._iter_sentences())

    def _iter_sentences(self) -> Iterator[Sentence]:
        narrations = [_QUOTATION.sub(lambda match: DIALOGUE_MASK * len(match[0]), line.text) for line in self.lines]
        flashback_end = -1
        for index, (line, narration) in enumerate(zip(self.lines, narrations, strict=True)):
            is_past = index <= flashback_end
            for start, end in _iter_sentence_spans(line.text, narration):
                text, masked = line.text[start:end], narration[start:end]
                offsets, is_past = _find_past_offsets(masked, is_past)
                mentions = [
                    Mention(self._id_by_mention[match[0]], *match.span(), match[0] in self.id_by_name)
                    for match in self._names.finditer(text)
                ]
                past_offsets = range(len(text)) if line.number in self.flashback_lines else offsets
                yield Sentence(line.number, index, text, masked, past_offsets, mentions)
            if not is_past:
                flashback_end = -1
            elif index > flashback_end:
                # A flashback continues over paragraphs if the text later returns from it.
                following = enumerate(narrations[index + 1 : index + 1 + _MAX_FLASHBACK_PARAGRAPHS], index + 1)
                flashback_end = next((number for number, other in following if re.search(_RETURN, other)), -1)

    def iter_mentions(self, entity: str) -> Iterator[tuple[int, Sentence, Mention]]:
        for index, sentence in enumerate(self.sentences):
            yield from ((index, sentence, mention) for mention in sentence.mentions if mention.entity == entity)

    def list_subjects(self, sentence: Sentence) -> list[Mention]:
        """Return the characters that the narration of `sentence` mentions other than as an object or in a predicate."""
        return [
            mention
            for mention in sentence.mentions
            if mention.entity in self.characters
            and not sentence.is_spoken(mention.start)
            and not _OBJECT_MARKER.search(sentence.get_clause_before(mention.start).replace("只见", ""))
            and not _is_predicate_modifier(sentence, mention)
            and not self._follows_subject(sentence, mention)
        ]

    def _follows_subject(self, sentence: Sentence, mention: Mention) -> bool:
        """Return whether the clause of `mention` starts with another person, as in 甲拍拍乙的肩."""
        clause = sentence.get_clause_before(mention.start)
        start = mention.start - len(clause)
        is_led = _PRONOUN_SUBJECT.match(clause) or any(
            other.start == start < mention.start and other.entity in self.characters for other in sentence.mentions
        )
        return bool(is_led) and not re.search("[时后、]$", clause)

    def find_actor(self, index: int, offset: int) -> str:
        """Return the character who acts or speaks at `offset` of sentence `index`, or "" if the text names none."""
        sentence = self.sentences[index]
        subjects = self.list_subjects(sentence)
        if preceding := [mention for mention in subjects if mention.start < offset]:
            return preceding[-1].entity
        pronoun = _PRONOUN_SUBJECT.search(sentence.narration)
        if pronoun and not any(mention.start < pronoun.start() for mention in subjects):
            return self._resolve_pronoun(index, pronoun[0])
        is_spoken = sentence.is_spoken(offset)
        following = [sentence, *(s for s in self.sentences[index + 1 : index + 2] if s.paragraph == sentence.paragraph)]
        earlier = self.sentences[max(0, index - 6) : index][::-1]
        same_paragraph = [other for other in earlier if other.paragraph == sentence.paragraph]
        has_pronoun = any(re.search("[他她]", other.narration) for other in (*following, *same_paragraph))
        search_order = [*([sentence] if is_spoken else ()), *same_paragraph, *(following if is_spoken else ())]
        search_order += earlier if has_pronoun or not is_spoken else ()
        return next((found[0].entity for other in search_order if (found := self.list_subjects(other))), "")

    def _resolve_pronoun(self, index: int, pronoun: str) -> str:
        """Return the nearest character before sentence `index` whom `pronoun` fits, preferring a subject."""
        earlier = self.sentences[max(0, index - 8) : index][::-1]
        mentions = [
            *(mention for sentence in earlier for mention in self.list_subjects(sentence)),
            *(mention for sentence in earlier for mention in sentence.mentions if mention.entity in self.characters),
        ]
        return next((m.entity for m in mentions if self._pronouns.get(m.entity, pronoun) == pronoun), "")

    @cached_property
    def _pronouns(self) -> dict[str, str]:
        """The pronoun of each character, from a gendered name or from the clauses that continue with one."""
        votes: dict[str, list[str]] = {}
        for sentence, following in zip(self.sentences, [*self.sentences[1:], None], strict=False):
            people = {m.entity for m in sentence.mentions if m.entity in self.characters}
            subjects = self.list_subjects(sentence)
            if len(people) == 1 and subjects:
                continuation = (
                    following.narration[:1] if following and following.paragraph == sentence.paragraph else ""
                )
                votes.setdefault(subjects[0].entity, []).extend(_PRONOUN_SUBJECT.findall(continuation))
        pronouns = {entity: max(found, key=found.count) for entity, found in votes.items() if found}
        for name, entity in self._id_by_mention.items():
            if match := re.search("([娘婶姨姐妹嫂婆嬷妃女]|夫人)$|[叔伯爷哥兄弟汉]$|公子$", name):
                pronouns[entity] = "她" if match[1] else "他"
        return pronouns

    def get_window(self, sentence: Sentence, before: int, after: int) -> str:
        """Return the paragraph of `sentence` with `before` and `after` neighbouring paragraphs."""
        lines = self.lines[max(0, sentence.paragraph - before) : sentence.paragraph + after + 1]
        return "\n".join(line.text for line in lines)


def _is_predicate_modifier(sentence: Sentence, mention: Mention) -> bool:
    """Return whether `mention` only modifies the complement of a copula, as in 她是某人的女儿."""
    before, after = sentence.get_clause_before(mention.start), sentence.get_clause_after(mention.end)
    return after.startswith("的") and bool(re.search("[^于但可只]是$", before))


def _iter_sentence_spans(text: str, narration: str) -> Iterator[tuple[int, int]]:
    """Split at each terminator in the narration. Dialogue stays with the clause that introduces or follows it."""
    start = 0
    for match in re.finditer(rf"[。！？!?]+|(?<={DIALOGUE_MASK})(?!{DIALOGUE_MASK})|$", narration):
        is_dialogue_end = not match[0] and match.end() < len(text)
        is_introduced = narration[start : match.end()].strip(DIALOGUE_MASK) and text[match.end() - 2] in "。！？"
        if match.end() > start and (not is_dialogue_end or is_introduced):
            yield start, match.end()
            start = match.end()


def _find_past_offsets(narration: str, starts_in_past: bool) -> tuple[set[int], bool]:
    """Return the recollected offsets of `narration`, and whether the next sentence is still in the past."""
    cues = [(match.start(), True, bool(match[1])) for match in _PAST.finditer(narration)]
    cues += [
        (match.start(), False, False)
        for match in _PRESENT.finditer(narration)
        if not starts_in_past or match[0][-1] != "然"
    ]
    offsets, continues = set(range(len(narration)) if starts_in_past else ()), starts_in_past
    for start, is_past, is_setting in sorted(cues):
        # In 三年前的旧账 the time modifies a noun, and does not move the scene.
        modifier = re.match(r"(?:[^\W前]{0,2}前\w{0,3}?|\w{1,3}?)[的那]", narration[start:])
        if is_setting and modifier and not re.search(f"那是|{_RECALL}", narration[:start]):
            offsets.update(range(start, start + modifier.end() + 1))
            continue
        remainder = set(range(start, len(narration)))
        offsets, continues = (offsets | remainder, continues or is_setting) if is_past else (offsets - remainder, False)
    return offsets, continues

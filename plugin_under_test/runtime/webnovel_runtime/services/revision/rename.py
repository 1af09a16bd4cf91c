"""Planning `rename`: one name is replaced in the texts, outlines, settings and records of a book."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from webnovel_runtime.core.errors import UsageError, WebnovelError
from webnovel_runtime.core.files import UNSAFE_FILE_NAME_CHARACTER
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.numerals import format_chapter_ranges
from webnovel_runtime.domain.change import ChangePlan
from webnovel_runtime.domain.chapter import ChapterText, parse_chapter_number
from webnovel_runtime.domain.commit import Commit
from webnovel_runtime.domain.correction import create_correction
from webnovel_runtime.domain.extras import parse_extra_path
from webnovel_runtime.domain.name_replacement import RESERVED_WORDS, NameReplacer
from webnovel_runtime.domain.prose import build_excerpt
from webnovel_runtime.domain.word_boundaries import find_following_noun, get_context
from webnovel_runtime.projections.bindings import build_text_metadata
from webnovel_runtime.projections.views.entities import find_entity_ids, get_display_name, list_aliases
from webnovel_runtime.queries.connection import open_index
from webnovel_runtime.queries.entities import list_entity_names
from webnovel_runtime.services.changes.builder import (
    ChangeBuilder,
    iter_documents,
    list_working_documents,
    pin_event_ids,
)
from webnovel_runtime.storage.commit_log import list_commits, read_commit
from webnovel_runtime.storage.correction_log import load_corrections
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.workflow import load_workflow

_MAX_NAME_LENGTH = 30
_MAX_LISTED_ITEMS = 12
_PROTOCOL_KEYS = frozenset({"schema_version", "event_type", "event_id", "status", "action", "projection_status"})


def plan_rename(book: Book, old: str, new: str, *, keep: Sequence[str] = (), also: Sequence[str] = ()) -> ChangePlan:
    """Plan to replace `old` with `new`, except in the phrases of `keep`, and in the ambiguous phrases of `also` too."""
    _validate_names(old, new, [*keep, *also])
    with open_index(book, held=True) as db:
        old_ids, new_ids = find_entity_ids(db, old), find_entity_ids(db, new)
        if old_ids and (other_ids := set(new_ids) - set(old_ids)):
            message = f"“{new}”已经是{get_display_name(db, min(other_ids))}的名字，改了会把两个记混。"
            raise WebnovelError(message, "换一个名字，或先给那一个改名。", code="name_in_use")
        own_ids = old_ids or new_ids
        names = list_entity_names(db)
        own_names = {name for entity, name in names if entity in own_ids and old in name and name != new}
        # A possessive such as 林照的剑 names another entity, but refers to this one.
        other_names = {name for entity, name in names if entity not in own_ids and name[1:] and f"{old}的" not in name}
        aliases = [alias for entity in old_ids for alias in list_aliases(db, entity) if old not in alias]
    included = {*also, *(own_names - other_names)} - set(keep)
    replacer = NameReplacer(old, new, excluded={*other_names, *keep, *([new] if old in new else [])}, included=included)
    planner = _RenamePlanner(book, replacer, silent_phrases={*keep, *RESERVED_WORDS, *([new] if new_ids else [])})
    planner.rewrite_documents()
    planner.rewrite_records(old_ids)
    if not (planner.builder.build_contents() or planner.ambiguous or planner.has_published_matches):
        raise WebnovelError(f"书里没有“{old}”。", "核对原来的名字是怎么写的。", code="not_found")
    preview = planner.render_preview()
    if aliases := [alias for alias in aliases if alias not in (new, *RESERVED_WORDS) and not alias.isascii()]:
        preview.append(f"别的叫法没有动：{'、'.join(aliases)}。要改就再说一声。")
    details = {
        "old": old,
        "new": new,
        "existing_name_count": planner.existing_name_count,
        "chapters": sorted(planner.renamed_chapters),
        "published": sorted(planner.published_chapters),
        "doubtful": [{"phrase": phrase} | entry for phrase, entry in planner.ambiguous.items()],
    }
    return ChangePlan("rename", f"把“{old}”改名为“{new}”", preview, planner.builder.build_contents(), details)


def _validate_names(old: str, new: str, phrases: Sequence[str]) -> None:
    for name in (old, new):
        is_name = any(map(str.isalpha, name)) and name.isprintable() and len(name) <= _MAX_NAME_LENGTH
        if not is_name or UNSAFE_FILE_NAME_CHARACTER.search(name) or name in (*RESERVED_WORDS, "第", "章", "卷"):
            repair = (
                f"名字要有文字，不超过 {_MAX_NAME_LENGTH} 个字，不带斜杠、问号这类符号，也不是“伏笔”“角色”这样的词。"
            )
            raise UsageError(f"“{name}”不能当名字用。", repair)
    if old == new:
        raise UsageError("新名字和原来的一样。", "核对两个名字。")
    if phrase := next(
        (phrase for phrase in phrases if phrase == old or not (old in phrase or old in "".join(phrase.split()))), None
    ):
        raise UsageError(f"“{phrase}”不是带着“{old}”的更长的词。", "照清单里的写法给出整个词。")


class _RenamePlanner:
    def __init__(self, book: Book, replacer: NameReplacer, silent_phrases: set[str]) -> None:
        self.book, self.replacer, self.builder = book, replacer, ChangeBuilder(book)
        self.silent_phrases, self.published_through = silent_phrases, load_workflow(book).published_through
        self.ambiguous: dict[str, Json] = {}
        self.compounds: Counter[str] = Counter()  # each replaced name with the noun that follows it
        self.next_characters: Counter[str] = Counter()  # after the other replaced names
        self.renamed_chapters: Counter[int] = Counter()
        self.published_chapters: set[int] = set()
        self.published_extras: list[str] = []
        self.renamed_documents: list[str] = []
        self.existing_name_count = 0
        self.new_texts: dict[str, ChapterText] = {}  # by the hash of the old text

    @property
    def has_published_matches(self) -> bool:
        return bool(self.published_chapters or self.published_extras)

    def rewrite_documents(self) -> None:
        book = self.book
        for path in (*iter_documents(book, *book.author_directories), *list_working_documents(book)):
            chapter = (parse_chapter_number(path.name) or 0) if path.is_relative_to(book.chapters_directory) else 0
            target = path.with_stem(self.replacer.replace_name(path.stem))
            if path.suffix.lower() == ".json":
                self.builder.rewrite_json(path, self._rewrite_value, target)
            elif 0 < chapter <= self.published_through or self._is_published_extra(path):
                texts = self.builder.rewrite_text(path, str)
                if texts and any(not match.phrase for match in self.replacer.iter_matches(texts[0].text)):
                    if chapter:
                        self.published_chapters.add(chapter)
                    else:
                        self.published_extras.append(book.to_relative(path))
            elif texts := self.builder.rewrite_text(path, self.replacer.replace_name, target):
                self._count_matches(*texts, chapter)
        if self.new_texts:
            self.builder.archive_review_sheet()

    def _is_published_extra(self, path: Path) -> bool:
        """Return whether `path` is an extra that precedes a published chapter."""
        extra = parse_extra_path(path) if path.is_relative_to(self.book.chapters_directory) else None
        return extra is not None and extra.after_chapter is not None and extra.after_chapter < self.published_through

    def _count_matches(self, text: ChapterText, new_text: ChapterText, chapter: int) -> None:
        name, replaced_count = self.book.to_relative(text.path), 0
        for start, end, phrase in self.replacer.iter_matches(text.text):
            if not phrase:
                replaced_count += 1
                _, after = get_context(text.text, start, end)
                if noun := find_following_noun(after):
                    self.compounds[self.replacer.old + noun] += 1
                elif after:
                    self.next_characters[after[0]] += 1
            elif phrase not in self.silent_phrases:
                excerpt = build_excerpt(text.text, start, end, 8).replace("\n", " ")
                entry = self.ambiguous.setdefault(phrase, {"count": 0, "path": name, "excerpt": excerpt})
                entry["count"] += 1
        old, new = self.replacer.old, self.replacer.new
        self.existing_name_count += text.text.count(new) - text.text.count(old) * old.count(new)
        if text != new_text and chapter:
            self.renamed_chapters[chapter] += replaced_count
            self.new_texts[text.sha256] = new_text
        elif text != new_text:
            self.renamed_documents.append(name)

    def rewrite_records(self, entity_ids: list[str]) -> None:
        book, builder = self.book, self.builder
        for held in (False, True):
            for chapter, entry in list_commits(book, held=held).items():
                self._rewrite_commit(Path(entry.path), chapter)
        corrections = [correction.to_json() for correction in load_corrections(book)]
        new_corrections = self._rewrite_value(corrections)
        if self.has_published_matches and entity_ids:
            # The published texts still use the old name, so it stays an alias.
            deltas = [{"id": self.replacer.replace_name(key), "aliases": [self.replacer.old]} for key in entity_ids]
            first_chapter = min(self.published_chapters, default=1)
            alias = create_correction(first_chapter, {"entity_deltas": deltas}, "rename", reason="改名")
            new_corrections.append(alias.with_thread_ids({}).to_json())
        if new_corrections != corrections:
            builder.replace_corrections(new_corrections)
        builder.rewrite_json(book.settings_path, self._rewrite_settings)
        contract_directories = {path.parent for path in book.get_contract_paths(1, 1).values()}
        for path in (
            *(path for directory in sorted(contract_directories) for path in sorted(directory.glob("[!.]*.*"))),
            *book.get_artifact_paths().values(),
            book.project_memory_path,
            book.runtime_directory / "idea_bank.json",
        ):
            if path.suffix == ".md":
                builder.rewrite_text(path, self.replacer.replace_name)
            elif path.suffix == ".json" and path != book.settings_path:
                builder.rewrite_json(path, self._rewrite_value)

    def _rewrite_commit(self, path: Path, chapter: int) -> None:
        commit = read_commit(path, chapter)
        record = pin_event_ids(commit)
        # The evidence of a published chapter quotes a text that does not change.
        verbatim_keys = {"evidence"} if chapter <= self.published_through else set()
        new_record = self._rewrite_value(record, verbatim_keys) | {"meta": record["meta"]}
        new_commit = Commit.from_json(new_record, chapter)
        if text := self.new_texts.get(commit.text.sha256 or ""):
            new_commit = new_commit.with_rewording(build_text_metadata(self.book, text))
        if new_commit.to_json() != record:
            self.builder.replace_commit(path, new_commit)

    def _rewrite_settings(self, settings: Json) -> Json:
        new_settings: Json = self._rewrite_value(settings)
        if "title" in (settings.get("project_info") or {}):
            new_settings["project_info"]["title"] = settings["project_info"]["title"]
        return new_settings

    def _rewrite_value(self, value: Any, verbatim_keys: frozenset[str] | set[str] = frozenset()) -> Any:
        """Replace the name in the strings and non-ASCII keys of `value`, and the hash of each rewritten text."""
        if isinstance(value, str):
            return self.new_texts[value].sha256 if value in self.new_texts else self.replacer.replace_name(value)
        if isinstance(value, list):
            return [self._rewrite_value(child, verbatim_keys) for child in value]
        if not isinstance(value, dict):
            return value
        return {
            (key if key.isascii() and key != self.replacer.old else self.replacer.replace_name(key)): (
                child if key in _PROTOCOL_KEYS or key in verbatim_keys else self._rewrite_value(child, verbatim_keys)
            )
            for key, child in value.items()
        }

    def render_preview(self) -> list[str]:
        old, new, lines = self.replacer.old, self.replacer.new, []
        if chapters := self.renamed_chapters:
            lines.append(f"正文：{format_chapter_ranges(chapters)}，共 {chapters.total()} 处。定稿的章仍算定稿。")
        if names := self.renamed_documents:
            suffix = f" 等 {len(names)} 个文件" if len(names) > _MAX_LISTED_ITEMS else ""
            lines.append(f"大纲、设定和别的稿：{'、'.join(names[:_MAX_LISTED_ITEMS])}{suffix}。")
        if any(name.startswith(".") for name in self.builder.build_contents()):
            lines.append("摘要、伏笔和记下的事实一起改。")
        if self.compounds:
            forms = "、".join(f"{form}（{count} 处）" for form, count in self.compounds.most_common())
            lines.append(f"连着名词的也一起改，哪个其实是别的东西就说一声：{forms}。")
        if self.next_characters:
            characters = "".join(character for character, _ in self.next_characters.most_common())
            lines.append(f"改到的“{old}”，后面紧跟的字{'还' * bool(self.compounds)}有：{' '.join(characters)}。")
        if self.published_chapters:
            lines.append(
                f"{format_chapter_ranges(self.published_chapters)}已经发布，正文不动，里面仍是“{old}”。"
                "读者会看到两个名字，要在后面的章里顺势圆。"
            )
        if self.published_extras:
            lines.append(f"{'、'.join(self.published_extras)} 排在已发布的章之前，也不动，里面仍是“{old}”。")
        if self.existing_name_count and new not in self.silent_phrases:
            lines.append(f"书里原来就有 {self.existing_name_count} 处“{new}”，改完就分不出来了，请留意。")
        if self.ambiguous:
            lines.append("下面这些拿不准是不是这个名字，没有动，请你定：")
            lines += [
                f"  - {phrase}（{entry['count']} 处），如 {entry['path']}：{entry['excerpt']}"
                for phrase, entry in self.ambiguous.items()
            ]
        return lines + self.builder.describe_unreadable_files()

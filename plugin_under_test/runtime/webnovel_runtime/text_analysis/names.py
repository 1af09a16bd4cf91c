"""Known names, and heuristic detection of new name candidates, which a reviewer confirms."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from sqlite3 import Connection

from webnovel_runtime.core.files import read_text
from webnovel_runtime.domain.prose import HANZI_RANGE
from webnovel_runtime.storage.chapters import ChapterFiles
from webnovel_runtime.storage.layout import Book
from webnovel_runtime.storage.page_paths import list_author_pages

# Common surnames, less those that far more often begin an ordinary word (于, 何, 方, 万, 常, 成, 连 and the like).
_SURNAME = (
    "欧阳|司马|上官|诸葛|慕容|南宫|东方|独孤|令狐|皇甫|公孙|长孙|宇文|轩辕|夏侯|端木|纳兰|"
    "[赵钱孙李周吴郑王冯陈褚卫蒋沈韩杨朱秦尤许吕施张孔曹严魏陶姜戚谢邹柏窦章苏潘葛范彭鲁韦马苗俞袁柳鲍史唐薛雷贺倪汤滕殷罗郝"
    "邬傅齐康伍顾孟黄穆萧尹姚邵汪祁狄宋庞熊纪舒屈项祝董梁杜阮蓝季贾江童颜郭梅林钟徐邱骆夏蔡田樊胡凌霍虞柯卢莫丁邓洪崔龚程裴陆"
    "翁荀甄靳段焦侯宁仇甘厉刘詹叶黎乔谭温庄晏柴瞿阎慕艾廖耿聂楚燕岳洛白高金石肖阿]"
)
_SURNAMES = frozenset([*_SURNAME.split("|")[:-1], *_SURNAME.rpartition("|")[2].strip("[]")])
_AMBIGUOUS_SURNAMES = "于何方万常成连余时向安任关路包龙云秋凤花毛代武文明易尚单应管盛容商南宫牛边古冷"
_ORDINARY_WORD = (
    "周[围身遭边末年旋]|许[多久是诺]|张[开口嘴望了着大扬]|马[上车蹄匹背路]|王[爷朝府妃座者八]|严[肃重厉格实]|陈[旧设年列]|"
    "谢[谢了过]|顾[不得客忌虑]|黄[昏色金沙泉土]|江[湖水面山南边]|林[子中间木]|钟[声楼]|夏[天日夜]|胡[说乱子同闹]|"
    "凌[晨厉乱空]|莫[非名要不]|陆[续地]|宁[可愿静]|温[柔暖度和热]|叶[子片]|白[天色光日发衣雾白]|高[兴手大处声高空]|"
    "金[色光丹属子钱]|石[头门壁阶板碑室桌]|雷[声电光霆]|齐[齐声刷]|尤其|颜色|舒[服展]|仇[人恨家]|厉[害声]|焦[急虑黑]|"
    "纪[律念]|黎明|范围|施[展法]|卫[兵生]|钱[袋财]|郑重|苏醒|甘[心愿]|蓝[色光]|田[野地里]|柴[火房]|庄[严稼子]|阿[姨弥]|"
    "孙[子女]|罗[盘列]|祝[福贺]|屈[指辱]|洪[水亮]|柳[树枝条]|梅[花雨]|萧[瑟条]|童[年子]|项[目链]|汤[药汁]"
)
# Characters that follow a name far more often than they end one.
_STOP_CHARACTERS = (
    "的了着是在和与跟把被将就也都又还却便才不没已正只从对向给有因上下里中一这那他她你我们"
    "说道问答笑看想听走来去点摇抬低站坐转伸皱冷"
)
_GIVEN_NAME_CHARACTER = rf"(?![{_STOP_CHARACTERS}])[{HANZI_RANGE}]"
# Not precompiled: compilation is slow, and the writing context needs only `load_known_names`.
_CLAUSE_INITIAL_NAME = rf"(?<![{HANZI_RANGE}])((?:{_SURNAME}){_GIVEN_NAME_CHARACTER})"
_SPEAKER_NAME = (
    rf"(?<![{HANZI_RANGE}])((?:{_SURNAME})(?:{_GIVEN_NAME_CHARACTER}){{1,2}}?)"
    r"(?:[冷苦大微]?笑|[低沉轻厉]声|[喝叹怒喊叫])?(?:说道?|问道?|答道|道)[：:，,。]"
)
_INTRODUCED_NAME = (
    rf"(?:名[叫唤][做作]?|名为|叫[做作]|唤[做作]|人称|号称)[“「]?((?:{_GIVEN_NAME_CHARACTER}){{2,5}})(?=[^{HANZI_RANGE}]|的)"
    rf"|《([{HANZI_RANGE}]{{2,10}})》"
)
# Characters that are common in given names. With a surname, two of them identify a name that occurs once.
_COMMON_GIVEN_CHARACTERS = (
    "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬斌辉鹏飞宇浩凯健俊帆旭宁龙林欣怡佳婷雪慧颖琳晶倩洁梅兰"
    "莲菊凤琴云珍淑惠翠雅芝珠瑶瑾瑜璇琪琦琼莹婉婧妍媛嫣诗梦语雨思若紫青碧彩素香月秋春夏冬晓小子文武德福贵富财宝金银有守世"
    "永长建国家志立启振兴承继宗祖光荣耀庆祥瑞吉昌盛茂才良善仁义礼智信忠孝廉正元天山川江河海峰岳岩石松柏竹楠桐枫航远达通成"
    "功胜利卫民安康泰顺和清泽润鸿波涵源沐昊晨曦阳星辰景逸轩睿哲博彦毅恒诚谦修书墨砚锦绣嘉乐心如亦之大铁柱根生旺喜全广万伯"
    "仲叔季少东南西北向学士奇威雄豪虎彪霖霆震锋钧铭鑫尧舜禹卿君臣柔宜容蓉薇萱芸茜菲蕾荷棠袖霜灵玄知怀慕望舒映寒秉敬绍维"
)
_UNINTRODUCED_NAME = (
    rf"(?<![^\W的手夫兵官医客员长师工生计友事居妹弟兄姐哥徒头柜板卫鬟女子任理是和跟与让叫见给对])((?:{_SURNAME})[{_COMMON_GIVEN_CHARACTERS}]{{2}})"
    r"(?=[说道问答喊叫笑叹走跑站坐蹲跪推拉提拎端递接拍敲抬点摇伸转挥举看望探报应咳抱捧迎赶领带把将从在正也又却便就已照替给没翻放扔摸掏搬扛抓按靠凑挤闯进赶跟朝冲沉冷低连忙一早还不])"
)
MIN_NAME_OCCURRENCES = 3


def load_known_names(db: Connection) -> set[str]:
    """Return every name and alias from the chapters and the character cards."""
    names = {alias for (alias,) in db.execute("SELECT DISTINCT alias FROM aliases")}
    for (mentions,) in db.execute("SELECT DISTINCT mentions FROM appearances"):
        names.update(json.loads(mentions))
    return {name for name in names if isinstance(name, str) and len(name) > 1}


def read_lore_text(book: Book) -> str:
    return "\n".join(f"{path.stem}\n{read_text(path)}" for path in list_author_pages(book, book.lore_directory))


def iter_earlier_texts(book: Book, chapter: int) -> Iterator[str]:
    """Yield the lore, then each chapter before `chapter`. Each is read on demand."""
    yield read_lore_text(book)
    yield from (text.text for _, text in ChapterFiles(book).iter_texts(last=chapter - 1))


def find_new_names(text: str, known_names: Collection[str], earlier_texts: Iterable[str]) -> list[str]:
    """Return the name candidates in `text` that are in neither `known_names` nor any of `earlier_texts`.

    A word in an earlier text is an existing name or an ordinary word. Reading stops when no candidate remains.
    """
    present = {name for name in known_names if name in text}
    fragments = {name[start:end] for name in present for start, end in combinations(range(len(name) + 1), 2)}
    candidates = {
        name
        for name in _iter_candidates(text)
        if name not in fragments and not any(name[:length] in present for length in range(1, len(name)))
    }
    remaining_texts = iter(earlier_texts)
    while candidates and (earlier_text := next(remaining_texts, None)) is not None:
        candidates = {name for name in candidates if name not in earlier_text}
    # 赵衡 and 赵衡停 are one name matched at two lengths; keep the prefix.
    return sorted(
        (name for name in candidates if not any(name[:n] in candidates for n in range(1, len(name)))), key=text.find
    )


def _iter_candidates(text: str) -> Iterator[str]:
    yield from (introduced or title for introduced, title in re.findall(_INTRODUCED_NAME, text))
    for pattern in (_SPEAKER_NAME, _UNINTRODUCED_NAME):
        yield from (name for name in re.findall(pattern, text) if not re.match(_ORDINARY_WORD, name))
    prefixes = [
        prefix
        for prefix, count in Counter(re.findall(_CLAUSE_INITIAL_NAME, text)).items()
        if count > 1 and not re.match(_ORDINARY_WORD, prefix)
    ]
    # The characters that follow each prefix, counted in one pass over `text` per prefix length.
    successors: dict[str, Counter[str]] = {prefix: Counter() for prefix in prefixes}
    for length in set(map(len, prefixes)):
        for end in range(length, len(text) + 1):
            if (counts := successors.get(text[end - length : end])) is not None:
                counts[text[end : end + 1]] += 1
    for prefix, counts in successors.items():
        if counts.total() >= MIN_NAME_OCCURRENCES:
            ((character, count),) = counts.most_common(1)
            is_extended = count > 0.7 * counts.total() and re.match(_GIVEN_NAME_CHARACTER, character)
            yield prefix + character if is_extended else prefix


def split_name(name: str) -> tuple[str, str]:
    """Split a person's `name` into its surname and given name. Both are empty if the surname is unknown."""
    surname = _find_surname(name) or (name[:1] if name[:1] in _AMBIGUOUS_SURNAMES else "")
    return (surname, name.removeprefix(surname)) if surname else ("", "")


def _find_surname(word: str) -> str:
    return next((prefix for prefix in (word[:2], word[:1]) if prefix in _SURNAMES), "")


def has_surname(word: str) -> bool:
    return bool(_find_surname(word))


def is_ordinary_word(word: str) -> bool:
    return bool(re.match(_ORDINARY_WORD, word))


def is_stop_character(character: str) -> bool:
    return character in _STOP_CHARACTERS

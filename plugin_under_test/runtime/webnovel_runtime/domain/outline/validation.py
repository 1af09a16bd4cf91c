"""Non-blocking checks of a chapter's plot nodes."""

import re
from collections.abc import Collection, Iterator

from webnovel_runtime.core.findings import Finding, create_warning
from webnovel_runtime.core.json_codec import Json
from webnovel_runtime.core.json_values import as_dict, as_text
from webnovel_runtime.core.patterns import compile_lazily
from webnovel_runtime.domain.outline.directive import Directive

NODE_LIMITS = frozendict(
    {
        "cpns": ("推进节点", 2, 4),
        "must_cover_nodes": ("必须覆盖节点", 0, 4),
        "forbidden_zones": ("本章禁区", 0, 5),
    }
)
_MOVEMENT_VERB = compile_lazily("[到达去往赴回返进入潜闯登赶离逃来出]")


def check_node_limits(directive: Directive, chapter: int) -> Iterator[Finding]:
    path, nodes, repair = directive.source, directive.list_plot_nodes(), f"调整第 {chapter} 章的章纲。"
    for key, (name, minimum, maximum) in NODE_LIMITS.items():
        count = len(getattr(directive, key))
        if count > maximum or (nodes and count < minimum):
            limit = f"{minimum} 到 {maximum} 个" if minimum else f"不超过 {maximum} 个"
            yield create_warning(
                "outline_node_limit", f"第 {chapter} 章的{name}有 {count} 个，应{limit}。", repair, path=path
            )
    for key, name in (("cbn", "起点（CBN）"), ("cen", "终点（CEN）")) if nodes else ():
        if not getattr(directive, key) or len(_split_node(getattr(directive, key))) > 4:
            yield create_warning("outline_node_limit", f"第 {chapter} 章应恰好有一个{name}。", repair, path=path)


def check_node_consistency(
    directive: Directive, protagonist: Json, earlier_realms: Collection[str], locations: Collection[str]
) -> Iterator[Finding]:
    """Yield a warning for each node that contradicts the location or the realm of `protagonist`."""
    name, path = as_text(protagonist.get("name")), directive.source
    realm = as_text(as_dict(protagonist.get("power")).get("realm"))
    location = as_text(as_dict(protagonist.get("location")).get("current"))
    repair = "确认章纲没有写错，或在正文里交代清楚。"
    for node in directive.list_plot_nodes():
        subject, *rest = _split_node(node)
        if not name or name not in subject:
            continue
        predicate = "".join(rest)
        outdated_realms = [
            old for old in earlier_realms if old and old not in realm and old in predicate and realm not in predicate
        ]
        if realm and (outdated_realms or ("突破" in predicate and predicate.endswith(realm))):
            yield create_warning(
                "node_realm_mismatch", f"节点“{node}”与{name}现在的境界（{realm}）对不上。", repair, path=path
            )
        other_locations = [
            other for other in locations if len(other) > 1 and other in predicate and other not in location
        ]
        if (
            node == directive.cbn
            and location
            and location not in predicate
            and other_locations
            and not _MOVEMENT_VERB.search(predicate)
        ):
            message = f"起点“{node}”在{other_locations[0]}，而上一章结束时{name}在{location}。"
            yield create_warning("node_location_mismatch", message, repair, path=path)


def _split_node(node: str) -> list[str]:
    return [part.strip() for part in re.split("[|｜]", node)]

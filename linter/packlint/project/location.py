"""Package kinds, and the location of a package on a file system."""

from typing import NamedTuple

PLUGIN, MARKETPLACE, PROJECT, LONE_SKILL = "plugin", "marketplace", "project", "skill"
OTHER_HOSTS = "hosts"  # a directory with files of other hosts. Only the rule family of this name checks it

MANIFEST_PATH = ".claude-plugin/plugin.json"

CATALOGUE_PATH = ".claude-plugin/marketplace.json"


class PackageLocation(NamedTuple):
    """Identifies a package. Marketplace entries may share a root, so `root` alone is not unique."""

    kind: str
    root: str  # of a project: its `.claude` directory, which need not exist
    catalogue_path: str = ""  # the marketplace.json that lists it
    entry_index: int = -1  # its index there
    checks_unlisted: bool = False  # also loads the skills under `root` that no entry lists, and reports only on those
    is_unpublished: bool = False  # unlisted, a stored copy or for another host, and not named by the user

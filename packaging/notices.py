"""The notices that the licences of a binary's dependencies ask to be passed on with it."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FILE = "THIRD-PARTY-NOTICES"
NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)

PREAMBLE = """\
This program holds the Rust standard library (MIT or Apache-2.0, copyright the Rust Project
contributors), SQLite (public domain) and the crates below, none of them changed. The source of each
crate is in Cargo's public registry, under the name and version given. Where a crate has no licence
file of its own, the standard text of the licence that it names applies."""

Crate = dict[str, Any]


def dependencies(root: Path, target: str) -> list[Crate]:
    """The crates of others that `crumbs` is built from for `target`."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target]
    metadata = json.loads(subprocess.check_output(command, cwd=root))
    crates = {crate["id"]: crate for crate in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    waiting = [key for key, crate in crates.items() if crate["name"] == "crumbtrail"]
    reached = set(waiting)
    while waiting:
        for edge in edges[waiting.pop()]:
            is_linked = any(use["kind"] is None for use in edge["dep_kinds"])
            if is_linked and edge["pkg"] not in reached:
                reached.add(edge["pkg"])
                waiting.append(edge["pkg"])
    others = (crates[key] for key in reached if crates[key]["source"])
    return sorted(others, key=lambda crate: (crate["name"], crate["version"]))


def texts(crate: Crate) -> Iterator[str]:
    """Also those below the top, which cover code that a crate has taken in."""
    folder = Path(crate["manifest_path"]).parent
    for path in sorted(folder.rglob("*")):
        is_notice = any(NOTICE.match(part) for part in path.relative_to(folder).parts)
        if is_notice and path.is_file() and path.suffix != ".rs":
            yield path.read_text(encoding="utf-8", errors="replace").strip()


def notices(root: Path, target: str) -> str:
    """Lists the crates, and then gives each text once, under the crates that it came with."""
    listed: list[str] = []
    holders: dict[str, list[str]] = {}
    for crate in dependencies(root, target):
        name = f"{crate['name']} {crate['version']}"
        own = dict.fromkeys(texts(crate))
        credit = "" if own else f", copyright {', '.join(crate['authors']) or 'its authors'}"
        listed.append(f"{name}: {crate['license']}{credit}")
        for text in own:
            holders.setdefault(text, []).append(name)
    parts = [f"{PREAMBLE}\n\n" + "\n".join(listed)]
    parts += [f"{', '.join(names)}\n\n{text}" for text, names in holders.items()]
    return f"\n\n{'=' * 80}\n\n".join(parts) + "\n"

"""Runs the end-to-end scenarios, each in isolation. `scripts/test` calls this."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from rig.registry import load_scenarios
from rig.world import CRUMBS, MODEL, PLUGIN_PARTS, REPOSITORY

ISOLATE = Path(__file__).resolve().parent / "isolate.sh"
# Only there to end a hang. A scenario takes well under a minute.
PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Runner:
    binary: Path
    clients: Path
    model: Path
    scratch: Path

    def passes(self, name: str) -> bool:
        root = self.scratch / name
        shutil.rmtree(root, ignore_errors=True)
        installed = root / CRUMBS.relative_to("/")
        installed.parent.mkdir(parents=True)
        shutil.copy(self.binary, installed)
        shutil.copytree(self.model, root / MODEL.relative_to("/"), copy_function=os.link)
        for part in PLUGIN_PARTS:
            source, copy = ISOLATE.parents[1] / part, root / REPOSITORY.relative_to("/") / part
            (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)

        started = time.monotonic()
        passed, output = self.play(name, root)
        report = f"{'ok  ' if passed else 'FAIL'} {name} ({time.monotonic() - started:.0f} s)"
        if passed:
            shutil.rmtree(root)
        else:
            report += f"\n{output}\nModel requests and client output: {root}/srv/out\n"
        print(report, flush=True)
        return passed

    def play(self, name: str, root: Path) -> tuple[bool, str]:
        try:
            result = subprocess.run(
                [ISOLATE, self.clients, root, "python3", "-B", "-m", "rig", name],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return False, f"no end after {PATIENCE_SECONDS} s"
        return result.returncode == 0, result.stdout + result.stderr


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--binary", "--clients", "--model", "--scratch"):
        parser.add_argument(option, type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("names", nargs="*", help="run the scenarios whose names hold one of these")
    args = parser.parse_args()

    known = load_scenarios()
    for part in args.names:
        if not any(part in name for name in known):
            parser.error(f"no scenario matches {part!r}; there are:\n  " + "\n  ".join(known))
    names = [name for name in known if any(part in name for part in args.names or [""])]

    runner = Runner(args.binary, args.clients, args.model, args.scratch)
    with ThreadPoolExecutor(max_workers=2) as pool:
        results = list(pool.map(runner.passes, names))
    print(f"e2e: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Packs a binary, and has each story of `stories.py` install it. `scripts/test` calls this.

Without names it runs the stories that take seconds. `cargo-git` and `cargo-crates` build the last
commit anew. `powershell` needs micromamba; `container` needs root, podman, runc and debootstrap.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
QUICK = ("wheel", "uvx", "npx", "shell", "pre_commit")


def run(*argv: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(argv, check=True, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def link_tree(source: Path, target: Path) -> None:
    shutil.copytree(source, target, symlinks=True, copy_function=os.link)


def notices_in(package: Path) -> bytes:
    name = "/THIRD-PARTY-NOTICES"
    if zipfile.is_zipfile(package):
        with zipfile.ZipFile(package) as wheel:
            return b"".join(wheel.read(file) for file in wheel.namelist() if file.endswith(name))
    with tarfile.open(package) as archive:
        files = (archive.extractfile(file) for file in archive if file.name.endswith(name))
        return b"".join(file.read() for file in files if file)


def carries_notices(dist: Path) -> bool:
    """Whether each package with a binary names its crates, and has their licences' own words."""
    packages = list(dist.glob("*linux*"))
    wanted = (b"\nrusqlite ", b"Permission is hereby granted", b"Mozilla Public License")
    lacking = [p.name for p in packages if not all(map(notices_in(p).__contains__, wanted))]
    passes = len(packages) == 3 and not lacking
    print("ok   notices" if passes else f"FAIL notices: {lacking} of {packages}", flush=True)
    return passes


@dataclass(frozen=True)
class Bench:
    binary: Path
    clients: Path
    tools: Path
    scratch: Path

    def pack(self, target: str, out: Path) -> None:
        shutil.rmtree(out, ignore_errors=True)
        options = ("--out", out, "--url", "https://example.com", f"{target}={self.scratch}/crumbs")
        run("env", f"PYTHONPATH={self.tools}", sys.executable, HERE / "pack.py", *options)

    def cargo_install(self, srv: Path, *source: str | Path) -> None:
        """Unoptimised, which halves the wait."""
        build = ("--debug", "--locked", "--target-dir", self.scratch / "cargo-target")
        run("cargo", "install", "--quiet", "--root", srv / "cargo", *build, *source, cwd=Path("/"))

    def cargo_git(self, srv: Path) -> None:
        self.cargo_install(srv, "--git", ROOT.as_uri(), "crumbtrail")

    def cargo_crates(self, srv: Path) -> None:
        """The crates as they would be published, each finding the others in their own packages."""
        options = ("--no-verify", "--allow-dirty", "--exclude-lockfile", "--target-dir", srv)
        published = ("--workspace", "--exclude", "crumbtrail-fuzz")
        run("cargo", "package", "--quiet", *published, *options, cwd=ROOT)
        # Outside the checkout, or Cargo would take them for strays of its workspace.
        unpacked = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())
        try:
            patches: list[str] = []
            for package in (srv / "package").glob("*.crate"):
                with tarfile.open(package) as files:
                    files.extractall(unpacked)
                name, folder = package.stem.rpartition("-")[0], unpacked / package.stem
                if name != "crumbtrail":
                    patches += ["--config", f"patch.crates-io.{name}.path='{folder}'"]
            (top,) = unpacked.glob("crumbtrail-[0-9]*")
            shutil.copy(ROOT / "Cargo.lock", top)
            run("cargo", "metadata", "--quiet", "--format-version=1", *patches, cwd=top)
            self.cargo_install(srv, "--path", top, *patches)
        finally:
            shutil.rmtree(unpacked)

    def powershell(self, srv: Path) -> None:
        shutil.rmtree(srv / "dist")
        self.pack("x86_64-pc-windows-msvc", srv / "dist")
        run("micromamba", "create", "-qy", "-p", srv / "pwsh", "-c", "conda-forge", "powershell")

    def container(self, srv: Path) -> None:
        """The image's base is made from Debian's packages, so that no image registry is needed."""
        base = self.scratch / "base.tar"
        if not base.exists():
            run("debootstrap", "--variant=minbase", "--include=git", "bookworm", srv / "base")
            run("tar", "-C", srv / "base", "-cf", base, ".")
        os.link(base, srv / "base.tar")

    def preparations(self) -> dict[str, Callable[[Path], None]]:
        return {
            "cargo-git": self.cargo_git,
            "cargo-crates": self.cargo_crates,
            "powershell": self.powershell,
            "container": self.container,
        }

    def passes(self, name: str) -> bool:
        root = self.scratch / name
        srv = root / "srv"
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.scratch / "dist", srv / "dist")
        link_tree(self.tools, srv / "tools")
        (srv / "hooks").mkdir()
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", srv / "hooks")
        shutil.copy(HERE / "stories.py", srv)
        self.preparations().get(name, lambda _: None)(srv)
        story = ("env", "PYTHONPATH=.", "python3", "-B", "/srv/stories.py", name.partition("-")[0])
        result = subprocess.run(
            [ROOT / "e2e/isolate.sh", self.clients, root, *story],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        if result.returncode == 0:
            shutil.rmtree(root)
            print(f"ok   install-{name}", flush=True)
        else:
            print(
                f"FAIL install-{name}, kept in {root}\n{result.stdout}{result.stderr}", flush=True
            )
        return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--binary", "--clients", "--tools", "--scratch"):
        parser.add_argument(option, type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("names", nargs="*", default=QUICK)
    args = parser.parse_args()
    bench = Bench(args.binary, args.clients, args.tools, args.scratch)
    known = (*QUICK, *bench.preparations())
    if not set(args.names) <= set(known):
        parser.error(f"the stories are: {', '.join(known)}")

    bench.scratch.mkdir(parents=True, exist_ok=True)
    run("strip", "-o", bench.scratch / "crumbs", bench.binary)
    bench.pack(f"{platform.machine()}-unknown-linux-gnu", bench.scratch / "dist")
    with ThreadPoolExecutor(max_workers=2) as pool:
        results = list(pool.map(bench.passes, args.names))
    results.append(carries_notices(bench.scratch / "dist"))
    print(f"install: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

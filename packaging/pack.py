"""Packs built binaries as archives, wheels and npm packages, with installers and checksums.

pack.py --out dist --url https://example.com/v0.1.0 x86_64-unknown-linux-gnu=path/to/crumbs …

One of the binaries must run here, since it writes the completions and the manual pages. Cargo
must be here too, to say what is in them.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import notices

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
SUMMARY: str = tomllib.loads((ROOT / "crates/crumbs/Cargo.toml").read_text())["package"][
    "description"
]
# On PyPI, "crumbtrail" is an unrelated package.
WHEEL = "crumbtrail-cli"
COMPLETIONS = {
    "bash": "crumbs.bash",
    "zsh": "_crumbs",
    "fish": "crumbs.fish",
    "powershell": "crumbs.ps1",
}


@dataclass(frozen=True)
class Platform:
    os: str
    cpu: str
    wheel_tags: tuple[str, ...]

    @property
    def npm_name(self) -> str:
        return f"crumbtrail-{self.os}-{self.cpu}"

    @property
    def program(self) -> str:
        return "crumbs.exe" if self.os == "win32" else "crumbs"


def linux_tags(cpu: str) -> tuple[str, ...]:
    """The release workflow links against this version of glibc."""
    return (f"manylinux_2_17_{cpu}",)


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", linux_tags("x86_64")),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", linux_tags("aarch64")),
    "x86_64-apple-darwin": Platform("darwin", "x64", ("macosx_10_12_x86_64",)),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ("macosx_11_0_arm64",)),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", ("win_amd64",)),
}


def put(source: Path, target: Path, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def tar(folder: Path, archive: Path) -> None:
    with tarfile.open(archive, "w:gz", compresslevel=6) as packed:
        packed.add(folder, arcname=folder.name)


def write_documents(binaries: Mapping[str, Path], folder: Path) -> None:
    def runs(binary: Path) -> bool:
        try:
            return subprocess.run([binary, "--version"], capture_output=True).returncode == 0
        except OSError:
            return False

    crumbs = next(filter(runs, binaries.values()), None)
    if crumbs is None:
        sys.exit("error: none of the binaries runs here")
    subprocess.run([crumbs, "manual", folder / "man"], check=True, capture_output=True)
    for shell, name in COMPLETIONS.items():
        script = subprocess.check_output([crumbs, "completions", shell], text=True)
        write(folder / "completions" / name, script)
    for name in ("LICENSE", "README.md"):
        put(ROOT / name, folder / name)


def pack_archive(target: str, binary: Path, work: Path, out: Path) -> None:
    platform, folder = PLATFORMS[target], work / f"crumbtrail-{target}"
    shutil.copytree(work / "documents", folder)
    put(binary, folder / platform.program, 0o755)
    write(folder / notices.FILE, notices.notices(ROOT, target))
    if platform.os == "linux":
        put(HERE / "container/Containerfile", folder / "Containerfile")
        put(HERE / "container/crumbs-container", folder / "crumbs-container", 0o755)
    if platform.os == "win32":
        shutil.make_archive(str(out / folder.name), "zip", work, folder.name)
    else:
        tar(folder, out / f"{folder.name}.tar.gz")


def pack_wheel(target: str, binary: Path, work: Path, out: Path) -> None:
    """The binary is the wheel's script, so no Python stands between an agent and it."""
    platform, folder = PLATFORMS[target], work / f"wheel-{target}"
    stem = f"{WHEEL.replace('-', '_')}-{VERSION}"
    info, data = folder / f"{stem}.dist-info", folder / f"{stem}.data"
    put(binary, data / "scripts" / platform.program, 0o755)
    shutil.copytree(work / "documents/man", data / "data/share/man/man1")
    put(ROOT / "LICENSE", info / "licenses/LICENSE")
    put(work / f"crumbtrail-{target}" / notices.FILE, info / "licenses" / notices.FILE)
    metadata = (
        f"Metadata-Version: 2.4\nName: {WHEEL}\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
        f"License-Expression: MIT\nLicense-File: LICENSE\nLicense-File: {notices.FILE}\n"
        "Description-Content-Type: text/markdown\n"
    )
    write(info / "METADATA", f"{metadata}\n{(ROOT / 'README.md').read_text(encoding='utf-8')}")
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in platform.wheel_tags)
    write(info / "WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n{tags}")
    command = [sys.executable, "-m", "wheel", "pack", "--dest-dir", str(out), str(folder)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def pack_npm(name: str, fields: Mapping[str, object], program: Path, work: Path, out: Path) -> None:
    folder = work / name / "package"
    put(program, folder / program.name, 0o755)
    for document in ("LICENSE", "README.md"):
        put(ROOT / document, folder / document)
    about = {"name": name, "version": VERSION, "description": SUMMARY, "license": "MIT"}
    write(folder / "package.json", json.dumps({**about, **fields}, indent=2) + "\n")
    tar(folder, out / f"{name}-{VERSION}.tgz")


def pack(binaries: Mapping[str, Path], url: str, work: Path, out: Path) -> None:
    write_documents(binaries, work / "documents")
    for target, binary in binaries.items():
        platform = PLATFORMS[target]
        pack_archive(target, binary, work, out)
        pack_wheel(target, binary, work, out)
        program = work / f"crumbtrail-{target}" / platform.program
        put(program.with_name(notices.FILE), work / platform.npm_name / "package" / notices.FILE)
        fields = {"os": [platform.os], "cpu": [platform.cpu]}
        if platform.os == "linux":
            fields["libc"] = ["glibc"]
        pack_npm(platform.npm_name, fields, program, work, out)
    launcher = {
        "bin": {"crumbs": "crumbs.mjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {PLATFORMS[target].npm_name: VERSION for target in binaries},
    }
    pack_npm("crumbtrail", launcher, HERE / "npm/crumbs.mjs", work, out)
    for name in ("install.sh", "install.ps1"):
        write(out / name, (HERE / name).read_text().replace("@RELEASE_URL@", url))
    files = sorted(file for file in out.iterdir() if file.name != "SHA256SUMS")
    sums = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    write(out / "SHA256SUMS", "".join(sums))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--url", required=True, help="where the installers will find these files")
    parser.add_argument("binaries", nargs="+", metavar="TARGET=BINARY")
    args = parser.parse_args()
    binaries: dict[str, Path] = {}
    for target, _, binary in (pair.partition("=") for pair in args.binaries):
        if target not in PLATFORMS or not Path(binary).is_file():
            parser.error(f"expected a file for one of {', '.join(PLATFORMS)}: {target}={binary}")
        binaries[target] = Path(binary).resolve()
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        pack(binaries, args.url, Path(work), args.out.resolve())


if __name__ == "__main__":
    main()

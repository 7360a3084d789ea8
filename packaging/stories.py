"""What a new user does with each package. `test.py` runs one of these, cut off from the machine.

Each ends in the main job with the real clients: Claude Code is cut off, and Codex gets its work.
"""

import base64
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import threading
from collections.abc import Callable, Sequence
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from rig import Claude, Codex, World, assert_has, assert_lacks
from rig.world import HOME, SHOP, write
from scenarios.handover import WORK, hand_over

DIST = Path("/srv/dist")
TOOLS = Path("/srv/tools")
LOCAL = HOME / ".local/bin/crumbs"
FROM_WHEELS = ("--offline", "--no-index", "--find-links", str(DIST), "--python", "/usr/bin/python3")


class Machine(World):
    """One on which the user starts Crumbtrail by `command`."""

    command: Sequence[str] = (str(LOCAL),)

    def crumbs(self, *args: str, exits: int = 0) -> str:
        return self.run([*self.command, *args], exits)

    def main_job(self, wired_to: Path, after_setup: Callable[[], object] = lambda: None) -> None:
        claude, codex = Claude(self), Codex(self)
        claude.set_up()
        assert_has((HOME / ".claude/settings.json").read_text(), f"exec {wired_to} hook")
        after_setup()
        self.command = [str(wired_to)]
        assert_has(hand_over(claude, codex), *WORK, "cut off by a usage limit")


class Files(SimpleHTTPRequestHandler):
    """Stands in for a release's downloads, and for the npm registry."""

    def translate_path(self, path: str) -> str:
        return str(DIST / Path(path).name)

    def log_message(self, *_: object) -> None:
        pass


def serve() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Files)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def is_native(program: Path) -> bool:
    return program.read_bytes().startswith(b"\x7fELF")


def wheel(machine: Machine) -> None:
    machine.run([f"{TOOLS}/bin/uv", "tool", "install", *FROM_WHEELS, "crumbtrail-cli"])
    machine.env["PATH"] += f":{LOCAL.parent}"
    assert is_native(LOCAL)
    machine.main_job(LOCAL)


def from_a_cache(machine: Machine, cache: Path) -> None:
    copy = HOME / ".local/share/crumbtrail/bin/crumbs"
    machine.crumbs("setup", "--agent", "claude", "--dry-run")
    assert not copy.exists()
    machine.main_job(copy, after_setup=lambda: shutil.rmtree(cache))
    assert is_native(copy)


def uvx(machine: Machine) -> None:
    machine.command = [f"{TOOLS}/bin/uvx", *FROM_WHEELS, "--from", "crumbtrail-cli", "crumbs"]
    from_a_cache(machine, HOME / ".cache/uv")


def npx(machine: Machine) -> None:
    url = serve()
    for package in DIST.glob("*.tgz"):
        with tarfile.open(package) as files:
            manifest = files.extractfile("package/package.json")
            assert manifest
            about = json.load(manifest)
        digest = base64.b64encode(hashlib.sha512(package.read_bytes()).digest()).decode()
        about["dist"] = {"tarball": f"{url}/{package.name}", "integrity": f"sha512-{digest}"}
        versions = {
            "dist-tags": {"latest": about["version"]},
            "versions": {about["version"]: about},
        }
        write(DIST / about["name"], {"name": about["name"], **versions})
    machine.command = ["npx", "--yes", "--no-audit", "--registry", url, "crumbtrail"]
    machine.crumbs("no-such-command", exits=2)
    from_a_cache(machine, HOME / ".npm")


def install_checked(machine: Machine, installer: Sequence[str], program: Path) -> None:
    machine.env["CRUMBS_RELEASE_URL"] = serve()
    sums = (DIST / "SHA256SUMS").read_text()
    write(DIST / "SHA256SUMS", sums.replace("  ", "0  "))
    machine.run(installer, exits=1)
    assert not program.exists()
    write(DIST / "SHA256SUMS", sums)
    for _ in ("install", "upgrade"):
        assert_has(machine.run(installer), "crumbs setup")
    assert is_native(program)


def shell(machine: Machine) -> None:
    install_checked(machine, ["sh", "-c", f"sh <{DIST}/install.sh"], LOCAL)
    assert_has((HOME / ".local/share/man/man1/crumbs-goal-add.1").read_text(), "outcome")
    complete = (
        "source ~/.local/share/bash-completion/completions/crumbs; COMP_WORDS=(crumbs checkp);"
        'COMP_CWORD=1; _crumbs crumbs checkp crumbs; echo "${COMPREPLY[@]}"'
    )
    assert machine.run(["bash", "-c", complete]) == "checkpoint\n"
    machine.main_job(LOCAL)


def powershell(machine: Machine) -> None:
    """PowerShell on Linux, with the Linux binary in the Windows archive."""
    machine.env |= {"CRUMBS_PREFIX": f"{HOME}/My [tools]", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    installer = ["/srv/pwsh/bin/pwsh", "-NoProfile", "-File", f"{DIST}/install.ps1"]
    install_checked(machine, installer, HOME / "My [tools]/bin/crumbs.exe")


def cargo(machine: Machine) -> None:
    machine.command = ["/srv/cargo/bin/crumbs"]
    machine.main_job(Path("/srv/cargo/bin/crumbs"))


def pre_commit(machine: Machine) -> None:
    machine.run([f"{TOOLS}/bin/uv", "tool", "install", *FROM_WHEELS, "crumbtrail-cli"])
    machine.env |= {"PATH": f"{machine.env['PATH']}:{LOCAL.parent}", "PYTHONPATH": str(TOOLS)}
    machine.shell("cd /srv/hooks && git init -q && git add . && git commit -qm Hooks && git tag v1")
    config = {"repos": [{"repo": "/srv/hooks", "rev": "v1", "hooks": [{"id": "crumbs-check"}]}]}
    write(SHOP / ".pre-commit-config.yaml", config)
    machine.shell("crumbs init && python3 -m pre_commit install && git add . && git commit -m Init")
    write(SHOP / ".crumbs/decisions/vendor.md", "---\nsensitivity: sensitive\n---\nWe leave.\n")
    refusal = machine.run(["sh", "-c", "git add . && git commit -m Leave 2>&1"], exits=1)
    assert_has(refusal, "vendor.md:2: is marked")


def container(machine: Machine) -> None:
    storage = '[storage]\ndriver = "overlay"\ngraphroot = "/srv/engine"\nrunroot = "/tmp/engine"\n'
    # The engine's own folders are scratch ones too.
    machine.shell("for d in /run /var/lib /etc/containers; do mount -t tmpfs none $d; done")
    write(Path("/etc/containers/storage.conf"), storage)
    # Unlike crun, runc also works where control groups of both versions are mounted.
    write(Path("/etc/containers/containers.conf"), '[engine]\nruntime = "runc"\n')
    write(Path("/etc/containers/policy.json"), {"default": [{"type": "insecureAcceptAnything"}]})
    machine.env |= {"PATH": f"{machine.env['PATH']}:/usr/sbin", "CRUMBS_BASE": "localhost/base"}
    machine.shell("podman import -q /srv/base.tar localhost/base")
    machine.shell(f"tar -xzf {DIST}/crumbtrail-*-linux-gnu.tar.gz -C ~ --strip-components 1")
    machine.run([f"{HOME}/crumbs-container", "install", "--no-model"])
    state = HOME / ".local/share/crumbtrail-container"

    def launcher(*args: str, exits: int = 0) -> str:
        return machine.run([f"{state}/crumbs-container", *args], exits)

    assert_lacks(launcher("doctor"), "FAILED")
    machine.shell("~/crumbs init && rm -r ~/.local/share/crumbtrail")
    # The rig's `setup …` becomes the launcher's `enable …`.
    machine.command = ["sh", "-c", f'shift; exec {state}/crumbs-container enable "$@"', "-"]
    claude, codex = Claude(machine), Codex(machine)
    save = claude.mcp("checkpoint", intent="New tax rate", next="update the totals")
    assert_has(hand_over(claude, codex, save), *WORK[1:], "Next: update the totals")
    assert not list((SHOP / ".crumbs").rglob("*.md"))

    launcher("companion", "add", "second", "localhost/crumbtrail", "mcp")
    listed = subprocess.run(
        ["claude", "mcp", "list"], cwd=SHOP, env=machine.env, capture_output=True, text=True
    )
    assert any("second:" in line and "Connected" in line for line in listed.stdout.splitlines())

    launcher("disable", "--yes")
    assert not (HOME / ".claude/settings.json").exists()
    launcher("purge", exits=1)
    assert_has(launcher("run", "resume"), "update the totals")
    launcher("uninstall")
    assert_lacks((HOME / ".claude.json").read_text(), "crumbs-container")
    assert_lacks(machine.shell("podman images"), "crumbtrail")
    assert_has(machine.shell("podman volume ls"), "crumbtrail")
    launcher("purge", "--yes")
    assert not (state / "crumbs-container").exists()
    assert_lacks(machine.shell("podman volume ls"), "crumbtrail")


if __name__ == "__main__":
    globals()[sys.argv[1]](Machine())

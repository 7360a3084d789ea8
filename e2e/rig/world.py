"""The machine that a scenario sees: a home folder, a small repository and `crumbs`."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

HOME = Path("/home/dev")
SHOP = Path("/srv/shop")
OUT = Path("/srv/out")
# The embedding model's files, for `model fetch --from`: there is no network.
MODEL = Path("/srv/model")
# The parts of this repository that make it a marketplace and an extension.
REPOSITORY = Path("/srv/crumbtrail")
PLUGIN_PARTS = (".claude-plugin", "crates/hosts/plugin", "gemini-extension.json", "hooks", "skills")
# Not on PATH, and awkward to quote, so that every scenario tests the commands that setup writes.
CRUMBS = HOME / "Ana Gómez's tools" / "crumbs"

FILES = {
    "cart.py": "TAX = 0.19\n",
    "prices.csv": "book,119\n",
    "test.sh": 'echo "FAILED test_total: expected $((100 + 19)), got $((100 + 21))" >&2\nexit 3\n',
}


def write(path: Path, content: str | Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")


class World:
    def __init__(self) -> None:
        self.env = {
            "HOME": str(HOME),
            "USER": "dev",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PATH": "/srv/clients/node_modules/.bin:/srv/node/bin:/usr/bin:/bin",
            "TERM": "dumb",
            "CRUMBS_DASHBOARD": "off",
        }
        OUT.mkdir()
        write(HOME / ".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        for name, text in FILES.items():
            write(SHOP / name, text)
        self.shell("git init -qb main && git add . && git commit -qm Start")

    def put_crumbs_on_path(self) -> None:
        self.env["PATH"] += f":{CRUMBS.parent}"
        # Codex runs commands in a login shell, which sets PATH anew.
        write(HOME / ".profile", f'PATH="$PATH:{CRUMBS.parent}"\n')

    def crumbs(self, *args: str, exits: int = 0) -> str:
        """What `crumbs` prints in the user's terminal."""
        return self.run([str(CRUMBS), *args], exits)

    def trail(self, session: str) -> str:
        [trail] = HOME.rglob(f"trails/{session}.jsonl")
        return trail.read_text()

    def sessions(self) -> list[str]:
        return [trail.stem for trail in HOME.rglob("trails/*.jsonl")]

    def conversation(self, session: str) -> list[tuple[str, str]]:
        """The kind and the text of each message that is kept."""
        turns = json.loads(self.crumbs("show", session, "--turns", "--json"))["turns"]
        said = (turn for turn in turns if turn["kind"] not in ("edited", "ran", "committed"))
        return [(turn["kind"], turn["text"].strip()) for turn in said]

    def shell(self, command: str) -> str:
        return self.run(["sh", "-c", command])

    def run(self, argv: Sequence[str], exits: int = 0) -> str:
        result = subprocess.run(
            argv, cwd=SHOP, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        with (OUT / "commands.log").open("a") as log:
            log.write(f"$ {' '.join(argv)}\n{result.stdout}{result.stderr}\n")
        assert result.returncode == exits, (
            f"{argv} exited with {result.returncode}, not {exits}:\n"
            f"{result.stdout[-2000:]}{result.stderr[-2000:]}"
        )
        return result.stdout

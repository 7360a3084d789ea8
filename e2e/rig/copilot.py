"""GitHub Copilot CLI, offline and with a model of the user's own."""

import json
from collections.abc import Sequence
from dataclasses import replace

from rig.chat import MODEL, ChatClient
from rig.model import Call, Step
from rig.world import SHOP


class Copilot(ChatClient):
    name = "copilot"
    title = "Copilot CLI"

    def configure(self) -> None:
        self.world.env.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_BASE_URL=f"{self.model.url}/v1",
            COPILOT_PROVIDER_API_KEY="dummy",
            COPILOT_PROVIDER_MAX_PROMPT_TOKENS="200000",
            COPILOT_MODEL=MODEL,
        )

    def argv(self, prompt: str) -> list[str]:
        tools = ["--trust-folder", "--allow-tool=shell", "--allow-tool=write"]
        return ["copilot", "-p", prompt, "--output-format", "json", *tools]

    def session_id(self, output: str) -> str:
        return str(json.loads(output.splitlines()[-1])["sessionId"])

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, file: str) -> Call:
        return Call("view", {"path": str(SHOP / file)})

    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]:
        return [Call("edit", {"path": str(SHOP / file), "old_str": old_line, "new_str": new_line})]

    def mcp(self, tool: str, **args: object) -> Call:
        return Call(f"crumbtrail-{tool}", args)

    def compaction(self) -> Sequence[Step]:
        """It runs in the background and takes effect between two calls. The brief comes with the
        first result after the transcript shows it."""
        return [replace(self.shell("ls"), tokens=199_000), *[self.shell("sleep 1")] * 4]

"""OpenCode, with a provider of the user's own."""

from collections.abc import Sequence
from dataclasses import replace

from rig.chat import MODEL, ChatClient
from rig.model import Call, Step
from rig.world import HOME, SHOP, write


class OpenCode(ChatClient):
    name = "opencode"
    title = "OpenCode"
    session_key = "sessionID"

    def configure(self) -> None:
        self.world.env.update(
            OPENCODE_DISABLE_AUTOUPDATE="1",
            OPENCODE_DISABLE_MODELS_FETCH="1",
            OPENCODE_DISABLE_LSP_DOWNLOAD="1",
            OPENCODE_DISABLE_DEFAULT_PLUGINS="1",
            npm_config_offline="true",
        )
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {MODEL: {"limit": {"context": 200_000, "output": 8000}}},
        }
        settings = {"model": f"scripted/{MODEL}", "provider": {"scripted": provider}}
        write(HOME / ".config/opencode/opencode.json", settings)

    def argv(self, prompt: str) -> list[str]:
        return ["opencode", "run", "--format", "json", *prompt.split()]

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, file: str) -> Call:
        return Call("read", {"filePath": str(SHOP / file)})

    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]:
        change = {"oldString": old_line, "newString": new_line}
        return [Call("edit", {"filePath": str(SHOP / file), **change})]

    def mcp(self, tool: str, **args: object) -> Call:
        return Call(f"crumbtrail_{tool}", args)

    def compaction(self) -> Sequence[Step]:
        return [replace(self.shell("ls"), tokens=199_000)]

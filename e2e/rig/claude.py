"""Claude Code, and the Anthropic Messages API."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rig.client import Client
from rig.model import SUMMARY, Call, Json, Refuse, Request, Say, Step
from rig.world import HOME, SHOP, write

PLUGIN_SERVER = "mcp__plugin_crumbtrail_crumbtrail"


class Claude(Client):
    name = "claude"
    title = "Claude Code"

    def configure(self) -> None:
        self.world.env.update(
            ANTHROPIC_BASE_URL=self.model.url,
            # A subscription's token, since only a subscription has usage limits.
            CLAUDE_CODE_OAUTH_TOKEN="dummy",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_MAX_RETRIES="1",
            DISABLE_AUTOUPDATER="1",
            DISABLE_ERROR_REPORTING="1",
            DISABLE_TELEMETRY="1",
        )
        state = Path(self.world.env.get("CLAUDE_CONFIG_DIR", HOME)) / ".claude.json"
        write(state, {"projects": {str(SHOP): {"hasTrustDialogAccepted": True}}})

    def argv(self, prompt: str) -> list[str]:
        return ["claude", "-p", prompt, *self.options("default")]

    def argv_after(self, session: str, prompt: str, *, fork: bool) -> list[str]:
        return [*self.argv(prompt), "--resume", session, *(["--fork-session"] if fork else [])]

    def options(self, permission_mode: str) -> list[str]:
        output = ["--output-format", "stream-json", "--verbose"]
        allowed = "Bash,Read,Edit,Grep" + (f",{PLUGIN_SERVER}" if self.uses_plugin else "")
        return [*output, "--permission-mode", permission_mode, "--allowedTools", allowed]

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def read(self, file: str) -> Call:
        return Call("Read", {"file_path": str(SHOP / file)})

    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]:
        path = {"file_path": str(SHOP / file)}
        change = {"old_string": old_line, "new_string": new_line}
        return [Call("Read", path), Call("Edit", path | change)]

    def mcp(self, tool: str, **args: object) -> Call:
        return Call(f"{PLUGIN_SERVER if self.uses_plugin else 'mcp__crumbtrail'}__{tool}", args)

    def usage_limit(self) -> Refuse:
        error = {"type": "rate_limit_error", "message": "Usage limit reached."}
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(int(time.time()) + 7200),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        }
        return Refuse({"type": "error", "error": error}, headers)

    def compaction(self) -> Sequence[Step]:
        return [replace(self.shell("ls"), tokens=990_000), Say(f"<summary>{SUMMARY}</summary>")]

    def aside(self, request: Request) -> Say | None:
        return None if request.body.get("tools") else Say("A title")

    def encode(self, step: Say | Call, request: Request, serial: int) -> list[Json]:
        block: Json
        if isinstance(step, Call):
            block = {"type": "tool_use", "id": f"toolu_{serial}", "name": step.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.args)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": step.text}
        message = {
            "id": f"msg_{serial}",
            "type": "message",
            "role": "assistant",
            "content": [],
            "model": request.body["model"],
            "stop_reason": None,
            "usage": {"input_tokens": step.tokens, "output_tokens": 1},
        }
        stop = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "usage": {"output_tokens": 10}, "delta": stop},
            {"type": "message_stop"},
        ]

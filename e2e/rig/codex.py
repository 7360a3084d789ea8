"""Codex, and the OpenAI Responses API."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rig.client import Client
from rig.model import SUMMARY, Call, Json, Refuse, Request, Say, Step
from rig.world import HOME, SHOP, write

CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""


class Codex(Client):
    name = "codex"
    title = "Codex"
    session_key = "thread_id"
    sandbox = "danger-full-access"

    @property
    def config(self) -> Path:
        return Path(self.world.env.get("CODEX_HOME", HOME / ".codex")) / "config.toml"

    def configure(self) -> None:
        self.world.env["SCRIPTED_KEY"] = "dummy"
        write(self.config, CONFIG.format(url=self.model.url, project=SHOP))

    def set_up(self, *flags: str) -> None:
        super().set_up(*flags)
        self.trust_hooks()

    def trust_hooks(self) -> None:
        """Records what a user's "Trust all and continue" does."""
        with self.config.open("a") as config:
            for hook in self.listed_hooks():
                if hook["trustStatus"] == "untrusted":
                    config.write(f'\n[hooks.state."{hook["key"]}"]\n')
                    # A plugin's hook has a second hash, of the plugin's files.
                    hashes = hook["currentHash"].split("/")
                    for key, value in zip(("hash", "content_hash"), hashes, strict=False):
                        config.write(f'trusted_{key} = "{value}"\n')

    def listed_hooks(self) -> list[Json]:
        client = {"name": "e2e", "version": "1"}
        messages: list[Json] = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(SHOP)]}},
        ]
        with subprocess.Popen(
            ["codex", "app-server"],
            cwd=SHOP,
            env=self.world.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            replies = map(json.loads, server.stdout)
            for message in messages:
                print(json.dumps(message), file=server.stdin, flush=True)
                if "id" in message:
                    answer = next(reply for reply in replies if reply.get("id") == message["id"])
        [listing] = answer["result"]["data"]
        assert not listing["warnings"] and not listing["errors"], listing
        return list(listing["hooks"])

    def argv(self, prompt: str) -> list[str]:
        return ["codex", "exec", "--json", "--sandbox", self.sandbox, prompt]

    def shell(self, command: str) -> Call:
        return _in_code_mode("exec_command", {"cmd": command})

    def read(self, file: str) -> Call:
        return self.shell(f"sed -n '1,20p' {file}")

    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]:
        hunk = f"*** Update File: {file}\n@@\n-{old_line}\n+{new_line}\n"
        return [_in_code_mode("apply_patch", f"*** Begin Patch\n{hunk}*** End Patch\n")]

    def mcp(self, tool: str, **args: object) -> Call:
        return _in_code_mode(f"mcp__crumbtrail__{tool}", args)

    def usage_limit(self) -> Refuse:
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 1_900_000_000}
        return Refuse({"error": error})

    def compaction(self) -> Sequence[Step]:
        return [replace(self.shell("ls"), tokens=265_000)]

    def aside(self, request: Request) -> Say | None:
        kind = json.loads(request.headers["x-codex-turn-metadata"]).get("request_kind")
        return Say(SUMMARY) if kind == "compaction" else None

    def encode(self, step: Say | Call, request: Request, serial: int) -> list[Json]:
        item: Json
        if isinstance(step, Call):
            call = {"call_id": f"call_{serial}", "name": step.tool, "input": step.args}
            item = {"type": "custom_tool_call", **call}
        else:
            content = [{"type": "output_text", "text": step.text}]
            item = {"type": "message", "id": f"m_{serial}", "role": "assistant", "content": content}
        usage = {"input_tokens": step.tokens, "output_tokens": 10, "total_tokens": step.tokens + 10}
        return [
            {"type": "response.created", "response": {"id": f"resp_{serial}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}},
        ]


def _in_code_mode(tool: str, args: Json | str) -> Call:
    """The default model calls tools by writing JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(args)}));")

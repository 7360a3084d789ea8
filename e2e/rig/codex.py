"""Codex, and the OpenAI Responses API."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rig.client import Client
from rig.model import SUMMARY, Call, Json, Refuse, Request, Say, Step
from rig.pipe import Pipe, open_pipe
from rig.world import HOME, SHOP, World, write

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
        with open_app_server(self.world) as server:
            [listing] = call(server, "hooks/list", {"cwds": [str(SHOP)]})["data"]
        assert not listing["warnings"] and not listing["errors"], listing
        return list(listing["hooks"])

    def argv(self, prompt: str) -> list[str]:
        return ["codex", "exec", "--json", "--sandbox", self.sandbox, prompt]

    def argv_after(self, session: str, prompt: str, *, fork: bool) -> list[str]:
        return [*self.argv(prompt)[:-1], "fork" if fork else "resume", session, prompt]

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


@contextmanager
def open_app_server(world: World) -> Iterator[Pipe]:
    """The server behind Codex's terminal interface, its app and its editor extension."""
    with open_pipe(world, ["codex", "app-server"]) as server:
        client = {"name": "e2e", "version": "1"}
        call(
            server, "initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}}
        )
        server.send({"method": "initialized"})
        yield server


def call(server: Pipe, method: str, params: Json) -> Json:
    server.send({"id": method, "method": method, "params": params})
    answer = server.receive(lambda message: message.get("id") == method)
    assert "result" in answer, answer
    return dict(answer["result"])


def _in_code_mode(tool: str, args: Json | str) -> Call:
    """The default model calls tools by writing JavaScript."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(args)}));")

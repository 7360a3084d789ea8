"""Sessions of several turns that begin in plan mode, where a user has to approve the plan."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from rig.claude import Claude
from rig.client import Client
from rig.codex import Codex, call, open_app_server
from rig.model import Call, Json, Say, Step
from rig.pipe import Pipe, open_pipe
from rig.world import SHOP


class PlanMode(ABC):
    def __init__(self, client: Client, pipe: Pipe) -> None:
        self.client, self.pipe = client, pipe

    def ask(self, prompt: str, *script: Step) -> None:
        """One turn, in which the model answers with `script`."""
        self.client.model.follow(script)
        self.take_turn(prompt)
        self.client.assert_script_played()

    @abstractmethod
    def take_turn(self, prompt: str) -> None: ...

    @abstractmethod
    def approve(self, prompt: str, plan: str, *work: Step) -> None:
        """The model answers `prompt` with `plan`, the user approves, and the model does `work`."""


class ClaudePlanMode(PlanMode):
    def take_turn(self, prompt: str) -> None:
        self.pipe.send({"type": "user", "message": {"role": "user", "content": prompt}})
        while True:
            event = self.pipe.receive(lambda it: it["type"] in ("control_request", "result"))
            if event["type"] == "result":
                return
            assert event["request"]["tool_name"] == "ExitPlanMode", event
            yes = {"behavior": "allow", "updatedInput": event["request"]["input"]}
            answer = {"subtype": "success", "request_id": event["request_id"], "response": yes}
            self.pipe.send({"type": "control_response", "response": answer})

    def approve(self, prompt: str, plan: str, *work: Step) -> None:
        # Claude Code has picked the plan's file, and told the model in an earlier turn.
        file = re.findall(r"/\S+/\.claude/plans/\S+\.md", self.client.model.requests[0].text)[0]
        write = Call("Write", {"file_path": file, "content": plan})
        self.ask(prompt, write, Call("ExitPlanMode", {}), *work)


class CodexPlanMode(PlanMode):
    def __init__(self, client: Client, pipe: Pipe) -> None:
        super().__init__(client, pipe)
        settings = {"cwd": str(SHOP), "sandbox": Codex.sandbox, "approvalPolicy": "never"}
        self.started = call(pipe, "thread/start", settings)
        self.mode = "plan"

    def take_turn(self, prompt: str) -> None:
        turn: Json = {
            "threadId": self.started["thread"]["id"],
            "input": [{"type": "text", "text": prompt}],
            "collaborationMode": {"mode": self.mode, "settings": {"model": self.started["model"]}},
        }
        call(self.pipe, "turn/start", turn)
        self.pipe.receive(lambda it: it.get("method") == "turn/completed")

    def approve(self, prompt: str, plan: str, *work: Step) -> None:
        self.ask(prompt, Say(f"<proposed_plan>\n{plan}\n</proposed_plan>"))
        # What the terminal interface does on "Yes, implement this plan".
        self.mode = "default"
        self.ask("Implement the plan.", *work)


@contextmanager
def plan_mode(client: Claude | Codex) -> Iterator[PlanMode]:
    if isinstance(client, Codex):
        with open_app_server(client.world) as pipe:
            yield CodexPlanMode(client, pipe)
    else:
        user = ["--input-format", "stream-json", "--permission-prompt-tool", "stdio"]
        with open_pipe(client.world, ["claude", "-p", *user, *client.options("plan")]) as pipe:
            yield ClaudePlanMode(client, pipe)


@contextmanager
def editor_session(client: Claude | Codex) -> Iterator[PlanMode]:
    """A session that may edit from the start, opened as an editor's extension does."""
    if isinstance(client, Codex):
        with open_app_server(client.world) as pipe:
            session = CodexPlanMode(client, pipe)
            session.mode = "default"
            yield session
    else:
        client.world.env["CLAUDE_CODE_ENTRYPOINT"] = "claude-vscode"
        argv = ["claude", "-p", "--input-format", "stream-json", *client.options("default")]
        with open_pipe(client.world, argv) as pipe:
            yield ClaudePlanMode(client, pipe)

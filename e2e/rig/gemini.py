"""Gemini CLI, and the Gemini API."""

from collections.abc import Sequence
from pathlib import Path

from rig.client import Client, Session
from rig.model import SUMMARY, Call, Json, Refuse, Request, Say, Step
from rig.world import HOME, write

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"allowed": ["run_shell_command", "replace"]},
}


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    exit_code_at_limit = 173

    def configure(self) -> None:
        self.world.env.update(
            GOOGLE_GEMINI_BASE_URL=self.model.url,
            GEMINI_API_KEY="dummy",
            GEMINI_CLI_TRUST_WORKSPACE="true",
        )
        write(Path(self.world.env.get("GEMINI_CLI_HOME", HOME)) / ".gemini/settings.json", SETTINGS)

    def argv(self, prompt: str) -> list[str]:
        approval = ["--approval-mode", "yolo"] if self.uses_plugin else []
        return ["gemini", "-p", prompt, "-m", "gemini-2.5-pro", "-o", "stream-json", *approval]

    def run_to_be_reminded(self, prompt: str, *script: Step) -> Session:
        """Runs without `-p`, since a script's run is never reminded to save."""
        return self.run_with([word for word in self.argv(prompt) if word != "-p"], *script)

    def run_with_compaction(self, prompt: str, *script: Step) -> Session:
        return self.run_to_be_reminded(prompt, *script)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def read(self, file: str) -> Call:
        return Call("read_file", {"file_path": file})

    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]:
        change = {"old_string": old_line, "new_string": new_line}
        return [Call("replace", {"file_path": file, "instruction": "Change it", **change})]

    def mcp(self, tool: str, **args: object) -> Call:
        return Call(f"mcp_crumbtrail{'-plugin' * self.uses_plugin}_{tool}", args)

    def usage_limit(self) -> Refuse:
        failure = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
        }
        error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Quota exceeded."}
        return Refuse({"error": {**error, "details": [failure]}})

    def compaction(self) -> Sequence[Step]:
        """History is cut only at a message from the user. The reminder to save is one, so the
        session must have a goal and unsaved work."""
        return [self.shell("seq 1000"), Say("Looked.", tokens=700_000)]

    def aside(self, request: Request) -> Say | None:
        is_summary = request.path.endswith(":generateContent")
        return Say(f"<state_snapshot>{SUMMARY}</state_snapshot>") if is_summary else None

    def encode(self, step: Say | Call, request: Request, serial: int) -> list[Json]:
        part: Json
        if isinstance(step, Call):
            part = {"functionCall": {"name": step.tool, "args": step.args}}
        else:
            part = {"text": step.text}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {
            "promptTokenCount": step.tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": step.tokens + 10,
        }
        return [{"candidates": [candidate], "usageMetadata": usage}]

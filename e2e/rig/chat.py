"""The OpenAI Chat Completions API, which Copilot CLI, OpenCode and Hermes all speak."""

import json

from rig.client import Client
from rig.model import SUMMARY, Call, Json, Refuse, Request, Say

MODEL = "scripted-1"


class ChatClient(Client):
    def usage_limit(self) -> Refuse:
        kind = "insufficient_quota"
        error = {"type": kind, "code": kind, "message": "You exceeded your current quota."}
        # Or the clients would wait for minutes between their attempts.
        return Refuse({"error": error}, {"retry-after-ms": "1", "retry-after": "0"})

    def aside(self, request: Request) -> Say | None:
        can_call = request.body.get("tools") and request.body.get("tool_choice") != "none"
        return None if can_call else Say(SUMMARY)

    def encode(self, step: Say | Call, request: Request, serial: int) -> list[Json]:
        message: Json = {"role": "assistant"}
        if isinstance(step, Call):
            function = {"name": step.tool, "arguments": json.dumps(step.args)}
            call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
            message |= {"content": step.remark, "tool_calls": [call]}
        else:
            message["content"] = step.text
        streams = request.body.get("stream")
        choice = {
            "index": 0,
            "delta" if streams else "message": message,
            "finish_reason": "tool_calls" if isinstance(step, Call) else "stop",
        }
        usage = {
            "prompt_tokens": step.tokens,
            "completion_tokens": 10,
            "total_tokens": step.tokens + 10,
        }
        kind = "chat.completion.chunk" if streams else "chat.completion"
        head = {"id": f"chat_{serial}", "object": kind, "created": 1, "model": MODEL}
        return [{**head, "choices": [choice], "usage": usage}]

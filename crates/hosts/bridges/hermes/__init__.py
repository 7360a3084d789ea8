# Written by `crumbs setup` (format 1), which replaces any change. `crumbs uninstall` removes it.
"""Passes Hermes's events to `crumbs hook`, and its answers to the model.

Hermes has command hooks too, but they can neither add to a tool's result nor name the session to
an MCP server, and each needs its own consent.
"""

import hashlib
import json
import os
import re
import subprocess
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROGRAM = "crumbs"
TIMEOUT_SECONDS = 10

# Some models write their reasoning into the answer.
REASONING = re.compile(r"<(think\w*|thought|reasoning\w*)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# What the user types in mid-turn is added to the end of a tool's result.
STEERING = re.compile(r"\n\[OUT-OF-BAND USER MESSAGE[^\n]*\n(.*?)\n\[/OUT-OF-BAND", re.DOTALL)
STEERING_END = "\n[/OUT-OF-BAND USER MESSAGE]"

Json = dict[str, Any]


@dataclass
class Session:
    # The session that started this one as a subagent.
    parent: str | None = None
    started: bool = False
    answering: bool = False
    # The summary that the last compaction left in the history.
    summary: object = None
    # What waits for the next prompt or tool result.
    unsaid: list[str] = field(default_factory=list)


sessions: defaultdict[str, Session] = defaultdict(Session)


def root(session: str) -> str:
    parent = sessions[session].parent
    return root(parent) if parent else session


def send(event: str, session: str, **fields: object) -> Json:
    """Never fails: without the program, or without an answer, Hermes just goes on."""
    # Hermes reviews a conversation in the background, under that conversation's id.
    if not session or threading.current_thread().name == "bg-review":
        return {}
    try:
        folder = Path(os.environ.get("TERMINAL_CWD", ".")).expanduser().absolute()
        payload = {"hook_event_name": event, "session_id": root(session), "cwd": folder, **fields}
        if sessions[session].parent:
            payload["agent_id"] = session
        output = subprocess.run(
            [PROGRAM, "hook", "--agent", "hermes"],
            input=json.dumps(payload, default=str).encode(),
            env={**os.environ, "CRUMBS_HOST_PID": str(os.getpid())},
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
        whole = json.loads(output)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return {}
    answer: Json = whole.get("hookSpecificOutput", whole)
    if "additionalContext" in answer:
        sessions[session].unsaid.append(answer["additionalContext"])
    return answer


def take_unsaid(session: str) -> str:
    state = sessions[session]
    unsaid, state.unsaid = state.unsaid, []
    return "\n".join(unsaid)


def as_object(result: object) -> Json | None:
    try:
        value = json.loads(result) if isinstance(result, str) else None
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def text_of(message: object) -> str:
    if isinstance(message, list):
        return "\n".join(part.get("text", "") for part in message if isinstance(part, dict))
    return str(message or "")


def last_summary(history: list[Json]) -> object:
    return next((m.get("content") for m in reversed(history) if m.get("_compressed_summary")), None)


def bare_summary(message: object) -> str:
    """Without the message that it was merged into, and the instructions before and after it."""
    text = text_of(message).split("[CONTEXT COMPACTION", 1)[-1].partition("\n")[2]
    return text.partition("--- END OF CONTEXT SUMMARY")[0]


def history_id(history: list[Json]) -> str:
    """No event tells of `/undo`, but the next prompt follows the same history as the undone one."""
    said = [text_of(message.get("content")) for message in history]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]


def pre_llm_call(
    session_id: str,
    user_message: object,
    conversation_history: list[Json],
    is_first_turn: bool,
    model: str,
    **_: object,
) -> Json:
    state = sessions[session_id]
    if not state.started:
        state.started, state.summary = True, last_summary(conversation_history)
        event = "SubagentStart" if state.parent else "SessionStart"
        send(event, session_id, source="startup" if is_first_turn else "resume")
    pre_api_request(session_id, conversation_history)
    state.answering = True
    before = history_id(conversation_history[:-1])
    send(
        "UserPromptSubmit", session_id, prompt=text_of(user_message), history_id=before, model=model
    )
    return {"context": take_unsaid(session_id)}


def pre_api_request(session_id: str, conversation_history: list[Json], **_: object) -> None:
    """No event follows a compaction or a message in mid-turn, but the history shows both."""
    for message in reversed(conversation_history):
        if message.get("role") != "tool":
            break
        if (result := text_of(message.get("content"))).endswith(STEERING_END):
            text = "\n".join(STEERING.findall(result))
            send("Message", session_id, role="user", text=text)
    state, summary = sessions[session_id], last_summary(conversation_history)
    if summary not in (None, state.summary):
        state.summary = summary
        send("Message", session_id, role="summary", text=bare_summary(summary))
        send("SessionStart", session_id, source="compact")


def post_api_request(session_id: str, assistant_message: object = None, **_: object) -> None:
    """An answer without a call ends the turn, and goes with the stop."""
    text = REASONING.sub("", text_of(getattr(assistant_message, "content", None))).strip()
    if text and getattr(assistant_message, "tool_calls", None):
        send("Message", session_id, role="assistant", text=text)


def tool_request(tool_name: str, args: Json, session_id: str = "", **_: object) -> Json | None:
    """Nothing else tells the MCP server which session is calling."""
    if session_id and tool_name.startswith("mcp__crumbtrail__"):
        return {"args": {**args, "session": root(session_id)}}
    return None


def pre_tool_call(
    tool_name: str, args: Json, session_id: str = "", tool_call_id: str = "", **_: object
) -> Json | None:
    call = {"tool_name": tool_name, "tool_input": args, "tool_use_id": tool_call_id}
    refusal = send("PreToolUse", session_id, **call).get("permissionDecisionReason")
    return {"action": "block", "message": refusal} if refusal else None


def post_tool_call(
    tool_name: str,
    args: Json,
    result: object,
    session_id: str = "",
    tool_call_id: str = "",
    status: str = "",
    **_: object,
) -> None:
    if status != "blocked":
        call = {"tool_name": tool_name, "tool_input": args, "tool_use_id": tool_call_id}
        send("PostToolUse", session_id, **call, tool_response=as_object(result))


def transform_tool_result(result: object, session_id: str = "", **_: object) -> str | None:
    if not isinstance(result, str) or not (text := take_unsaid(session_id)):
        return None
    # Hermes reads a result as JSON, to tell whether the tool worked.
    if (fields := as_object(result)) is not None:
        return json.dumps({**fields, "crumbtrail": text}, ensure_ascii=False)
    return f"{result}\n\n{text}"


def pre_verify(session_id: str, final_response: str, **_: object) -> Json | None:
    """The one point at which a stop can be held. It comes only after an edit."""
    reason = send("Stop", session_id, last_assistant_message=final_response).get("reason")
    sessions[session_id].answering = bool(reason)
    return {"action": "continue", "message": reason} if reason else None


def post_llm_call(session_id: str, assistant_response: str, **_: object) -> None:
    state = sessions[session_id]
    if state.answering and (late := pre_verify(session_id, assistant_response)):
        state.unsaid.append(late["message"])


def api_request_error(
    session_id: str,
    status_code: int | None = None,
    retry_count: int | None = None,
    max_retries: int | None = None,
    retryable: bool | None = None,
    **_: object,
) -> None:
    if retryable is False or (retry_count or 0) + 1 >= (max_retries or 0):
        send("StopFailure", session_id, status=status_code)


def subagent_start(parent_session_id: str, child_session_id: str, **_: object) -> None:
    if child_session_id != parent_session_id:
        sessions[child_session_id].parent = parent_session_id


def subagent_stop(parent_session_id: str, child_summary: str | None = None, **_: object) -> None:
    send("Message", parent_session_id, role="subagent", text=child_summary)


def on_session_finalize(session_id: str | None = None, **_: object) -> None:
    if session_id and sessions[session_id].started:
        send("SessionEnd", session_id)
        del sessions[session_id]


def register(ctx: Any) -> None:  # noqa: ANN401 - the type is Hermes's
    ctx.register_middleware("tool_request", tool_request)
    for hook in (
        pre_llm_call,
        pre_api_request,
        post_api_request,
        pre_tool_call,
        post_tool_call,
        transform_tool_result,
        pre_verify,
        post_llm_call,
        api_request_error,
        subagent_start,
        subagent_stop,
        on_session_finalize,
    ):
        ctx.register_hook(hook.__name__, hook)

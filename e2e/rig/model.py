"""A model that follows a script, and remembers what it was sent."""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Protocol

Json = dict[str, Any]

SUMMARY = "Summary of the conversation: the tax rate is being changed."
# How the paths of requests for an answer end.
ANSWERED = ("/messages", "/responses", "/chat/completions", "enerateContent")


@dataclass(frozen=True)
class Say:
    text: str
    # The size of the context that the model reports. A large one makes the client compact.
    tokens: int = 100


@dataclass(frozen=True)
class Call:
    tool: str
    # A string is a free-form call, which only Codex has.
    args: Json | str
    tokens: int = 100
    # What the model says along with the call. Only the Chat Completions API sends it.
    remark: str | None = None


@dataclass(frozen=True)
class Refuse:
    """HTTP 429, for this request and all that follow."""

    body: Json
    headers: Mapping[str, str] = field(default_factory=dict)


Step = Say | Call | Refuse


def say(text: str) -> Say:
    return Say(text)


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]
    body: Json

    @property
    def text(self) -> str:
        """Every string in the request, whatever the provider's layout."""
        return "\n".join(_strings(self.body))

    def opens_with(self, prompt: str) -> bool:
        """Whether the first message from the user holds `prompt`."""
        first = next(message for message in self.body["messages"] if message["role"] == "user")
        return prompt in "\n".join(_strings(first))

    @property
    def frames(self) -> list[str]:
        """Everything that Crumbtrail's hooks put in front of the model."""
        # Gemini CLI escapes angle brackets in what a hook says.
        text = self.text.replace("&lt;", "<").replace("&gt;", ">")
        return re.findall(r"<crumbtrail>\n(.*?)</crumbtrail>", text, re.DOTALL)

    @property
    def brief(self) -> str:
        """The brief, which must be there exactly once."""
        # The other frames are the status line after a prompt and the reminder to save.
        briefs = [frame for frame in self.frames if frame.startswith(("Resuming", "Unsaved work"))]
        assert len(briefs) == 1, f"{len(briefs)} briefs reached the model: {self.frames}"
        return briefs[0]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str) and value.startswith("{") and '"crumbtrail": ' in value:
        # Hermes's tool results are JSON in a string.
        yield from _strings(json.loads(value))
    elif isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class Provider(Protocol):
    """One provider's API."""

    def aside(self, request: Request) -> Say | None:
        """The answer to a request outside the conversation, such as for a summary."""

    def encode(self, step: Say | Call, request: Request, serial: int) -> list[Json]:
        """The server-sent events of an answer."""


class Model:
    def __init__(self, provider: Provider, log: Path) -> None:
        self.provider = provider
        self.log = log
        self.script: list[Step] = []
        # Scripts of their own for subagents, by the prompt that starts each.
        self.subagents: dict[str, list[Step]] = {}
        # The answer to every request, also to one that has no tools.
        self.only_answer: Say | None = None
        self.requests: list[Request] = []
        self.serial = 0
        self.lock = threading.Lock()
        server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def follow(self, script: Sequence[Step]) -> None:
        """Starts a new record. When the script runs out, the model says "Done."."""
        self.script, self.requests = list(script), []

    def _next(self, request: Request) -> tuple[Step, int]:
        with self.lock, self.log.open("a") as log:
            print(json.dumps({"path": request.path, "body": request.body}), file=log)
            self.serial += 1
            if self.only_answer:
                self.requests.append(request)
                return self.only_answer, self.serial
            if aside := self.provider.aside(request):
                return aside, self.serial
            self.requests.append(request)
            own = (steps for prompt, steps in self.subagents.items() if request.opens_with(prompt))
            script = next(own, self.script)
            step = script[0] if script else Say("Done.")
            if not isinstance(step, Refuse):
                del script[:1]
            return step, self.serial

    def _answer(self, request: Request) -> tuple[int, Mapping[str, str], str]:
        as_json = {"content-type": "application/json"}
        if request.path.endswith(("count_tokens", ":countTokens")):
            return 200, as_json, json.dumps({"input_tokens": 100, "totalTokens": 100})
        if not request.path.endswith(ANSWERED):
            # Hermes probes for the servers of local models.
            return 404, as_json, "{}"
        step, serial = self._next(request)
        if isinstance(step, Refuse):
            return 429, {**as_json, **step.headers}, json.dumps(step.body)
        events = self.provider.encode(step, request, serial)
        if not request.body.get("stream") and not request.path.endswith(":streamGenerateContent"):
            return 200, as_json, json.dumps(events[0])
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        return 200, {"content-type": "text/event-stream"}, stream

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                status, reply_headers, text = answer(
                    Request(self.path.split("?")[0], headers, body)
                )
                self.send_response(status)
                for name, value in reply_headers.items():
                    self.send_header(name, value)
                self.send_header("content-length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def do_GET(self) -> None:
                self.send_error(404)

            def log_message(self, format: str, *args: object) -> None:
                """Keeps the access log out of the report."""

        return Handler

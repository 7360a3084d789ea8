"""What a scenario can do with any of the clients."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rig.model import Call, Json, Model, Refuse, Request, Say, Step
from rig.world import OUT, World


@dataclass(frozen=True)
class Session:
    """One run of a client, as its model saw it."""

    id: str
    requests: Sequence[Request]

    @property
    def first(self) -> Request:
        return self.requests[0]

    @property
    def last(self) -> Request:
        return self.requests[-1]


class Client(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    # The key of the session's id in the first event that the client prints.
    session_key: ClassVar[str] = "session_id"
    exit_code_at_limit: ClassVar[int] = 1
    # With a plugin alone, it is the user who allows our tools.
    uses_plugin = False

    def __init__(self, world: World) -> None:
        self.world = world
        self.model = Model(self, OUT / f"{self.name}-requests.jsonl")
        self.configure()

    def set_up(self, *flags: str) -> None:
        """Runs the real installer, then does what it leaves to the user."""
        self.world.crumbs("setup", "--agent", self.name, "--yes", "--no-model", *flags)

    def run(self, prompt: str, *script: Step) -> Session:
        """Gives the client one request, to which its model answers with `script`."""
        return self.run_with(self.argv(prompt), *script)

    def run_with_compaction(self, prompt: str, *script: Step) -> Session:
        """As `run`, for a script that holds the steps of `compaction`."""
        return self.run(prompt, *script)

    def run_with(self, argv: Sequence[str], *script: Step) -> Session:
        self.model.follow(script)
        cut_off = any(isinstance(step, Refuse) for step in script)
        output = self.world.run(argv, self.exit_code_at_limit if cut_off else 0)
        self.assert_script_played()
        return Session(self.session_id(output), self.model.requests)

    def assert_script_played(self) -> None:
        unplayed = [step for step in self.model.script if not isinstance(step, Refuse)]
        assert not unplayed, f"{self.name} stopped before {unplayed}"

    def session_id(self, output: str) -> str:
        return str(json.loads(output.splitlines()[0])[self.session_key])

    @abstractmethod
    def configure(self) -> None:
        """Points the client at the scripted model, with a dummy key, and trusts the folder."""

    @abstractmethod
    def argv(self, prompt: str) -> list[str]:
        """The command line. It allows the client's own tools; ours are for `setup` to allow."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def read(self, file: str) -> Call: ...

    @abstractmethod
    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]: ...

    @abstractmethod
    def mcp(self, tool: str, **args: object) -> Call:
        """A call of one of Crumbtrail's tools."""

    @abstractmethod
    def usage_limit(self) -> Refuse: ...

    @abstractmethod
    def compaction(self) -> Sequence[Step]:
        """Steps after which the client has replaced its history with a summary."""

    @abstractmethod
    def aside(self, request: Request) -> Say | None: ...

    @abstractmethod
    def encode(self, step: Say | Call, request: Request, serial: int) -> list[Json]: ...

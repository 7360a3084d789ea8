"""Hermes Agent, with a custom endpoint."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rig.chat import MODEL, ChatClient
from rig.model import Call, Step
from rig.world import HOME, OUT, write

CONFIG = """\
# The user's own settings.
model:
  provider: custom
  default: {model}
  base_url: {url}/v1
  api_key: dummy
  context_length: 200000
agent:
  api_max_retries: 1
compression:
  protect_last_n: 2
  target_ratio: 0.1
security:
  tirith_enabled: false
  allow_lazy_installs: false
"""


class Hermes(ChatClient):
    name = "hermes"
    title = "Hermes"

    def configure(self) -> None:
        write(HOME / ".hermes/config.yaml", CONFIG.format(model=MODEL, url=self.model.url))
        # Its own launcher names the folder that it was installed in, which is not mounted.
        launcher = HOME / "bin/hermes"
        write(launcher, '#!/bin/sh\nexec /srv/clients/hermes/bin/python -m hermes_cli.main "$@"\n')
        launcher.chmod(0o755)
        self.world.env["PATH"] += f":{launcher.parent}"

    def argv(self, prompt: str) -> list[str]:
        return ["hermes", "chat", "--quiet", "--query", prompt]

    def session_id(self, output: str) -> str:
        """It is printed to standard error."""
        return str(re.findall(r"session_id: (\S+)", (OUT / "commands.log").read_text())[-1])

    def shell(self, command: str) -> Call:
        return Call("terminal", {"command": command})

    def read(self, file: str) -> Call:
        return Call("read_file", {"path": file})

    def edit(self, file: str, old_line: str, new_line: str) -> Sequence[Call]:
        change = {"old_string": old_line, "new_string": new_line}
        return [Call("patch", {"mode": "replace", "path": file, **change})]

    def mcp(self, tool: str, **args: object) -> Call:
        return Call(f"mcp__crumbtrail__{tool}", args)

    def compaction(self) -> Sequence[Step]:
        """Only the middle of a history is summed up, and the brief comes with the next result."""
        padding = [self.shell(f"seq {lines}") for lines in range(5000, 5004)]
        return [*padding, replace(self.shell("ls"), tokens=199_000), self.shell("pwd")]

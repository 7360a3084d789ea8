"""A real terminal, in tmux, for what only runs in one."""

import time
from collections.abc import Callable

from rig.world import World

PATIENCE_SECONDS = 60


class Terminal:
    """A shell in the project's folder."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._tmux("new-session", "-d", "-x", "160", "-y", "50", "bash", "--norc")

    def type(self, line: str) -> None:
        self._tmux("send-keys", "-l", line)
        # An Enter that follows at once is taken for a part of pasted text.
        time.sleep(0.5)
        self.press("Enter")

    def press(self, key: str) -> None:
        self._tmux("send-keys", key)

    @property
    def text(self) -> str:
        return self._tmux("capture-pane", "-p", "-J", "-S", "-200")

    def wait_for(self, text: str) -> None:
        self.wait_until(lambda: text in self.text)

    def wait_until(self, has_happened: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not has_happened():
            assert time.monotonic() < deadline, f"gave up waiting at:\n{self.text.strip()}"
            time.sleep(0.2)

    def _tmux(self, *args: str) -> str:
        return self.world.run(["tmux", *args])

"""A client that stays open, and exchanges lines of JSON as it does with an editor or an app."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from rig.model import Json
from rig.world import OUT, SHOP, World


class Pipe:
    def __init__(self, stdin: IO[str], stdout: IO[str], log: IO[str]) -> None:
        self.stdin, self.stdout, self.log = stdin, stdout, log

    def send(self, message: Json) -> None:
        print(json.dumps(message), file=self.stdin, flush=True)

    def receive(self, is_wanted: Callable[[Json], bool]) -> Json:
        for line in self.stdout:
            print(line, end="", file=self.log, flush=True)
            message: Json = json.loads(line)
            if is_wanted(message):
                return message
        raise AssertionError("the client ended before it answered")


@contextmanager
def open_pipe(world: World, argv: Sequence[str]) -> Iterator[Pipe]:
    with (
        (OUT / "commands.log").open("a") as log,
        subprocess.Popen(
            argv,
            cwd=SHOP,
            env=world.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as client,
    ):
        assert client.stdin and client.stdout
        yield Pipe(client.stdin, client.stdout, log)
        log.write(client.communicate()[0])

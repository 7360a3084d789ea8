"""A commit of a sensitive record is refused, and the model is told why."""

from rig import Claude, Client, Codex, Gemini, World, assert_has, scenario_for
from rig.model import Step
from rig.world import SHOP, write


def forbidden_commit(world: World, client: Client) -> Step:
    world.crumbs("init")
    write(SHOP / ".crumbs/decisions/merger.md", "---\nsensitivity: sensitive\n---\nWe merge.\n")
    return client.shell("git add -A && git commit -m Everything")


def assert_refused(world: World, told: str) -> None:
    assert_has(told, "Nothing was run", "merger.md")
    assert world.shell("git log --format=%s") == "Start\n"


@scenario_for(Claude, Codex, Gemini)
def guard(world: World, client: Client) -> None:
    client.set_up()
    assert_refused(world, client.run("Commit", forbidden_commit(world, client)).last.text)

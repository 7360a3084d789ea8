"""Forks, wake-ups, a change of folder and scripts, after each of which the work must be found."""

from rig import (
    Claude,
    Client,
    Codex,
    Copilot,
    World,
    assert_has,
    assert_lacks,
    say,
    scenario,
    scenario_for,
    scenario_for_each_client,
)
from rig.model import Call


@scenario_for(Claude, Codex)
def a_fork_keeps_its_goal(world: World, client: Client) -> None:
    assert isinstance(client, Claude | Codex)
    client.set_up()
    parent = client.run(
        "Add gift cards", client.mcp("checkpoint", intent="Gift cards", next="show the balance")
    )
    client.run(
        "Speed up the search",
        client.mcp("checkpoint", intent="Faster search", next="add the index"),
    )
    argv = client.argv_after(parent.id, "Now the redeem step", fork=True)
    # Claude Code writes the fork's transcript after a moment, which a real model always takes.
    fork = client.run_with(
        argv, client.shell("sleep 1"), client.mcp("checkpoint", next="redeem the card")
    )
    assert fork.id != parent.id
    assert_lacks(fork.first.text, 'Resuming "Faster search"', "add the index")
    assert_has(world.crumbs("resume", "--goal", "Gift cards"), "Next: redeem the card")
    assert_has(world.crumbs("resume", "--goal", "Faster search"), "Next: add the index")


@scenario_for(Claude, Codex)
def a_session_wakes_after_its_limit(world: World, client: Client) -> None:
    assert isinstance(client, Claude | Codex)
    other = Codex(world) if isinstance(client, Claude) else Claude(world)
    client.set_up()
    other.set_up()
    save = client.mcp("checkpoint", intent="New tax rate", next="edit the cart")
    sleeper = client.run("Raise the tax rate", save, client.usage_limit())
    other.run(
        "Weiter",
        *other.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        other.mcp("checkpoint", next="ship it, and leave cart.py as it is"),
    )
    awake = client.run_with(client.argv_after(sleeper.id, "Continue", fork=False))
    assert_has(awake.first.text, "Next: ship it, and leave cart.py as it is")


@scenario
def a_shell_that_moves_into_a_submodule(world: World) -> None:
    world.shell(
        "git clone -q . /srv/lib && git -c protocol.file.allow=always submodule -q add /srv/lib lib"
        " && git commit -qm 'Add the library'"
    )
    claude = Claude(world)
    claude.set_up()
    claude.run(
        "Patch the rounding in the library",
        claude.shell("cd lib"),
        *claude.edit("lib/cart.py", "TAX = 0.19", "TAX = 0.21"),
        claude.shell("sh test.sh"),
        claude.mcp("checkpoint", intent="Rounding", next="fix the totals"),
        claude.usage_limit(),
    )
    brief = world.crumbs("resume")
    assert_has(brief, "Next: fix the totals", "lib/cart.py", "in lib, `sh test.sh`", "usage limit")


@scenario_for_each_client
def a_script_is_not_held_and_displaces_nothing(world: World, client: Client) -> None:
    client.set_up()
    world.crumbs("init")
    world.crumbs("checkpoint", "--intent", "Gift cards", "--next", "show the balance")
    job = client.run(
        "Correct the price list, and answer with JSON only",
        *client.edit("prices.csv", "book,119", "book,121"),
        say('{"ok": true}'),
    )
    assert_lacks(job.last.text, "is not in a checkpoint")
    brief = world.crumbs("resume")
    assert_has(brief, "Next: show the balance", 'Other open work: "Correct the price list')


@scenario
def a_command_that_finishes_late(world: World) -> None:
    copilot = Copilot(world)
    copilot.set_up()
    slow = {"command": "sleep 14; sh test.sh", "description": "Test", "initial_wait": 10}
    copilot.run(
        "Fix the totals",
        Call("bash", slow),
        Call("read_bash", {"shellId": "0", "delay": 10}),
        copilot.usage_limit(),
    )
    assert_has(world.crumbs("resume"), "check failed", "expected 119, got 121")

"""Copilot CLI, OpenCode and Hermes. They are slow to start, so each run checks several things."""

import json

from rig import (
    Claude,
    Client,
    Copilot,
    Hermes,
    OpenCode,
    World,
    assert_has,
    assert_lacks,
    say,
    scenario,
    scenario_for,
)
from rig.model import SUMMARY
from rig.world import CRUMBS, HOME, SHOP, write
from scenarios.guard import assert_refused, forbidden_commit
from scenarios.handover import WORK, hand_over
from scenarios.installation import assert_connected

OTHERS = (Copilot, OpenCode, Hermes)


@scenario_for(*OTHERS)
def a_whole_session(world: World, client: Client) -> None:
    """The brief, a note, a refused commit, a checkpoint over MCP and a compaction."""
    # Hermes hides this variable from MCP servers unless their entry passes it on.
    world.env["CRUMBS_HOME"] = str(HOME / "elsewhere")
    client.set_up()
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")
    world.crumbs("note", "add", "prices.csv", "Prices are gross")
    session = client.run(
        "Carry on",
        client.read("prices.csv"),
        forbidden_commit(world, client),
        client.mcp("checkpoint", next="update the totals"),
        *client.compaction(),
        client.shell("touch totals.py"),
        say("The totals are next."),
    )
    assert_has(session.first.brief, "Next: find the rate")
    assert_has(session.first.text, "Keeps unfinished work resumable")
    assert_lacks(session.first.text, "Prices are gross")
    assert_has("\n".join(session.requests[1].frames), "Warning on prices.csv: Prices are gross")
    assert_refused(world, session.requests[2].text)

    assert_has(session.last.text, SUMMARY)
    summaries = [text for kind, text in world.conversation(session.id) if kind == "summary"]
    assert summaries and all(text == SUMMARY for text in summaries), summaries
    briefs = [frame for frame in session.last.frames if frame.startswith("Resuming")]
    assert_has(briefs[-1], "Next: update the totals")
    log = json.loads(world.crumbs("log", "--json"))["entries"]
    assert next(e["session"] for e in log if e["kind"] == "checkpoint") == session.id, log
    assert_has(world.crumbs("resume"), f"{client.title}, stopped", "The totals are next.")
    world.crumbs("doctor")


@scenario_for(*OTHERS)
def handed_to_claude(world: World, client: Client) -> None:
    brief = hand_over(client, Claude(world))
    assert_has(brief, *WORK, "exit 3", client.title, "cut off by a usage limit", "scripted-1")


@scenario_for(*OTHERS)
def without_the_binary(world: World, client: Client) -> None:
    client.set_up()
    CRUMBS.unlink()
    session = client.run("Run the tests", client.shell("sh test.sh"))
    assert_has(session.last.text, "expected 119, got 121")


@scenario
def copilot_in_a_project_of_both(world: World) -> None:
    """Copilot CLI also runs the hooks that a repository has for Claude Code."""
    world.put_crumbs_on_path()
    copilot = Copilot(world)
    copilot.set_up("--agent", "claude", "--scope", "project")
    assert_lacks(world.trail(assert_connected(world, copilot).id), "claude")


@scenario
def doctor_knows_what_switches_copilots_hooks_off(world: World) -> None:
    copilot = Copilot(world)
    copilot.set_up()
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")
    for path, is_heeded in [
        (HOME / ".copilot/hooks/crumbtrail.json", True),
        (SHOP / ".github/copilot/settings.json", True),
        (SHOP / ".claude/settings.local.json", True),
        (HOME / ".copilot/settings.json", False),
    ]:
        settings = json.loads(path.read_text()) if path.exists() else {}
        write(path, {**settings, "disableAllHooks": True})
        is_briefed = "find the rate" in copilot.run("Carry on", say("Yes.")).first.text
        assert is_briefed != is_heeded, path
        world.crumbs("doctor", exits=int(is_heeded))
        write(path, settings)


@scenario
def opencode_in_both_scopes(world: World) -> None:
    world.put_crumbs_on_path()
    opencode = OpenCode(world)
    opencode.set_up()
    opencode.set_up("--scope", "project")
    assert_connected(world, opencode)

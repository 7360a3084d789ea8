"""The agent calls Crumbtrail itself, over MCP or from its shell."""

import json

from rig import Client, Codex, World, assert_has, scenario, scenario_for_each_client
from rig.world import HOME, SHOP


@scenario_for_each_client
def checkpoint_over_mcp(world: World, client: Client) -> None:
    # Codex hides this variable from MCP servers unless their entry passes it on.
    world.env["CRUMBS_HOME"] = str(HOME / "elsewhere")
    client.set_up()
    sessions = {
        intent: client.run("Save", client.mcp("checkpoint", new=True, intent=intent, next="start"))
        for intent in ("New tax rate", "Faster search")
    }
    for intent, session in sessions.items():
        assert_has(session.last.text, "crumb://" + intent.lower().replace(" ", "-"))
    log = json.loads(world.crumbs("log", "--json"))["entries"]
    saved = {entry["summary"]: entry["session"] for entry in log if entry["kind"] == "checkpoint"}
    assert saved == {f'"{intent}"': session.id for intent, session in sessions.items()}, log


@scenario
def codex_sandbox(world: World) -> None:
    """The agent's shell may write to the work tree only."""
    world.put_crumbs_on_path()
    codex = Codex(world)
    codex.sandbox = "workspace-write"
    codex.set_up()
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")

    codex.run(
        "Save privately",
        codex.shell("crumbs resume >resume.txt; echo exit=$? >>resume.txt"),
        codex.shell("crumbs checkpoint --next 'lost' 2>private.txt; echo exit=$? >>private.txt"),
    )
    assert_has((SHOP / "resume.txt").read_text(), "Next: find the rate", "exit=0")
    assert_has((SHOP / "private.txt").read_text(), "MCP", "`checkpoint`", "exit=1")
    assert_has(world.crumbs("resume"), "Next: find the rate")

    world.crumbs("init")
    save = "crumbs checkpoint --new --intent 'Faster search' --next 'add an index'; echo exit=$?"
    assert_has(codex.run("Save for the team", codex.shell(save)).last.text, "exit=0")
    assert_has(world.shell("cat .crumbs/checkpoints/*"), "add an index")

"""An agent that stops with unsaved work is asked to save it, and that is not the user's request."""

from rig import Claude, Client, Codex, Gemini, World, assert_has, say, scenario_for_each_client
from rig.model import Step
from rig.plan_mode import editor_session


@scenario_for_each_client
def reminder_to_save(world: World, client: Client) -> None:
    client.set_up()
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")
    script: list[Step] = [
        *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        say("The rate is changed."),
        client.mcp("checkpoint", next="update the totals"),
    ]
    # A script's run is never held, so these do without `-p` and `exec`.
    if isinstance(client, Claude | Codex):
        with editor_session(client) as session:
            session.ask("Carry on", *script)
    else:
        assert isinstance(client, Gemini)
        client.run_to_be_reminded("Carry on", *script)
    assert_has(client.model.requests[-2].text, "is not in a checkpoint")
    [only] = world.sessions()
    requests = [text for kind, text in world.conversation(only) if kind == "request"]
    assert requests == ["Carry on"], requests

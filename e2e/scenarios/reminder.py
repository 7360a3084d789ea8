"""An agent that stops with unsaved work is asked to save it, and that is not the user's request."""

from rig import Client, World, assert_has, say, scenario_for_each_client


@scenario_for_each_client
def reminder_to_save(world: World, client: Client) -> None:
    client.set_up()
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")
    session = client.run(
        "Carry on",
        *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        say("The rate is changed."),
        client.mcp("checkpoint", next="update the totals"),
    )
    assert_has(session.requests[-2].text, "is not in a checkpoint")
    requests = [text for kind, text in world.conversation(session.id) if kind == "request"]
    assert requests == ["Carry on"], requests

"""A session whose history was replaced by a summary gets its state back."""

from rig import Client, World, assert_has, scenario_for_each_client
from rig.model import SUMMARY


@scenario_for_each_client
def compaction(world: World, client: Client) -> None:
    client.set_up()
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")
    session = client.run_with_compaction(
        "Carry on",
        client.mcp("checkpoint", next="update the totals in the tests"),
        *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        *client.compaction(),
        # Gemini CLI announces nothing, so its brief comes with a tool's result, and only the first.
        client.shell("true"),
        client.shell("pwd"),
    )
    assert_has(session.first.brief, "Next: find the rate")
    assert_has(session.last.text, SUMMARY)
    assert_has(session.last.brief, "Next: update the totals in the tests", "cart.py")

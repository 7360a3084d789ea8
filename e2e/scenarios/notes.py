"""A note reaches the model when it reads the code, and again when it changes it."""

from rig import (
    Claude,
    Client,
    Gemini,
    World,
    assert_has,
    assert_lacks,
    scenario,
    scenario_for_each_client,
)
from rig.model import Call

CHANGED = "You have just changed code that is under a warning"


@scenario_for_each_client
def notes_on_code(world: World, client: Client) -> None:
    client.set_up()
    world.crumbs("note", "add", "prices.csv", "Prices are gross")
    world.crumbs("note", "add", "cart.py#TAX", "The rate is fixed by law")
    session = client.run(
        "Raise the tax",
        client.read("prices.csv"),
        *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        client.read("prices.csv"),
    )
    assert_lacks(session.first.text, "Prices are gross", "fixed by law")
    after_read = "\n".join(session.requests[1].frames)
    assert_has(after_read, "Warning on prices.csv: Prices are gross")
    assert_lacks(after_read, "fixed by law")

    told = "\n".join(session.last.frames)
    assert told.count("Prices are gross") == 1, told
    assert_has(told, CHANGED, "cart.py:1 (TAX): The rate is fixed by law", "+ TAX = 0.21")
    # Gemini CLI takes no context before a tool, so there the warning comes only with the change.
    assert told.count("fixed by law") == (1 if isinstance(client, Gemini) else 2), told


@scenario
def notes_on_search_results(world: World) -> None:
    world.crumbs("note", "add", "prices.csv", "Prices are gross")
    world.crumbs("note", "add", "cart.py", "The rate is fixed by law")
    for client, search in (
        (Claude(world), Call("Grep", {"pattern": "TAX", "output_mode": "content"})),
        (Gemini(world), Call("grep_search", {"pattern": "TAX"})),
    ):
        client.set_up()
        told = "\n".join(client.run("Find the tax", search).last.frames)
        assert_has(told, "fixed by law")
        assert_lacks(told, "Prices are gross")

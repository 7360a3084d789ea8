"""Work from before Crumbtrail was installed is there on the first day."""

from rig import Client, World, assert_has, scenario_for_each_client

REQUEST = "Raise the tax rate to 21 percent"


@scenario_for_each_client
def earlier_sessions(world: World, client: Client) -> None:
    earlier = client.run(
        REQUEST,
        *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        client.shell("sh test.sh"),
        client.usage_limit(),
    )
    client.set_up()
    brief = client.run("Carry on").first.brief
    assert_has(brief, REQUEST, "cart.py", "sh test.sh", "exit 3", "expected 119, got 121")
    assert_has(world.crumbs("recall", "tax rate"), earlier.id)

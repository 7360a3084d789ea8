"""Someone comes back with half a memory, and the agent is given the rest unasked."""

from pathlib import Path

from rig import Client, World, assert_has, assert_lacks, scenario_for_each_client
from rig.world import MODEL

GOALS = Path(__file__).with_name("recall_goals.txt")


def save_goals(world: World) -> None:
    for line in GOALS.read_text().splitlines():
        if not line.startswith("#"):
            intent, approach, reason, direction, question, next_action = line.split(" | ")
            world.crumbs(
                *("checkpoint", "--new", "--intent", intent, "--rejected", approach, reason),
                *("--direction", direction, "--question", question, "--next", next_action),
            )


@scenario_for_each_client
def recall_from_half_a_memory(world: World, client: Client) -> None:
    client.set_up()
    save_goals(world)
    # Only now, so that nothing is embedded before the prompt.
    world.crumbs("model", "fetch", "--from", str(MODEL))

    first = client.run("continue simplifying the checkout header").first
    assert_lacks(first.brief, "Hiding the logo")
    recalled = [frame for frame in first.frames if frame.startswith("Earlier work")]
    assert len(recalled) == 1, first.frames
    assert_has(
        recalled[0],
        "crumb://simplify-the-checkout-header-",
        "Dead end: Hiding the logo (testers stopped trusting the page)",
        "Direction: Fold the three steps into one slim row",
        "Open question: Should the cart link stay?",
        "Next: Mock up the phone layout",
    )

    # No word of this is in its goal, so only the model can find it, in the server too.
    world.crumbs("reindex")
    session = client.run(
        "my bread keeps coming out like a brick",
        client.mcp("recall", query="warming a small house with electricity"),
    )
    assert_has(session.first.text, "Dead end: More starter (it only turned sour)")
    assert_lacks(session.first.text, "solid granite")
    assert_has(session.last.text, "Dead end: Ground source (the plot is solid granite)")


@scenario_for_each_client
def recall_of_an_earlier_fix(world: World, client: Client) -> None:
    client.set_up()
    world.shell("echo 'grep -q 0.21 cart.py || { echo KeyError: no such rate; exit 1; }' >check.sh")
    check = client.shell("sh check.sh")
    client.run("Fix the check", check, *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"), check)
    world.shell("git checkout -q cart.py")

    session = client.run("Hello", check)
    assert_has(session.last.text, "`sh check.sh` failed with this error before")
    assert_has(session.last.frames[-1], "edited: cart.py")

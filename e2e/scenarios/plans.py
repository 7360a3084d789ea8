"""A plan that an agent keeps over MCP holds through detours and a compaction."""

import json

from rig import Client, World, assert_has, scenario_for_each_client
from rig.model import SUMMARY, Call


@scenario_for_each_client
def detours(world: World, client: Client) -> None:
    def plan(*changes: dict[str, object]) -> Call:
        return client.mcp("plan", changes=list(changes))

    def detour(title: str) -> dict[str, object]:
        return {"op": "start_detour", "title": title, "reason": f"{title} cannot wait"}

    def end(ending: str, *titles: str) -> dict[str, object]:
        return {"op": "end_detour", "ending": ending, "tasks": [{"title": t} for t in titles]}

    client.set_up()
    world.crumbs("rule", "add", "Ask before adding a dependency")
    tasks = [{"title": "Raise the rate"}, {"title": "Update the invoices"}]
    session = client.run_with_compaction(
        "Bring in the new tax rate",
        plan({"op": "add_goal", "title": "New tax rate", "tasks": tasks}, {"op": "start_task"}),
        plan(detour("Flaky test")),
        plan(end("merge"), detour("Rounding")),
        plan(end("return", "Round to cents"), detour("Ask the accountant")),
        *client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        *client.compaction(),
        client.shell("true"),
        plan(end("recalibrate", "Use one rate for each country")),
    )
    assert_has(session.first.text, "Rule: Ask before adding a dependency")
    assert_has(session.last.text, SUMMARY)
    assert_has(
        session.last.brief,
        "task 1 of 3",
        "Rule: Ask before adding a dependency",
        "Next: Ask the accountant (a detour, because: Ask the accountant cannot wait)",
        "Task to come back to: Raise the rate",
        "cart.py",
    )
    goal = json.loads(world.crumbs("show", "new-tax-rate", "--json"))["goal"]
    assert [each["ending"] for each in goal["detours"]] == ["merge", "return", "recalibrate"]
    assert [task["status"] for task in goal["tasks"]] == ["dropped"] * 3 + ["pending"]
    assert_has(client.run("Carry on").first.brief, "Next: Use one rate for each country")

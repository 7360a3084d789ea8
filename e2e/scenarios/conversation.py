"""What is said in a session is kept, whether a transcript or a plugin of ours reports it."""

from dataclasses import replace

from rig import (
    Claude,
    Client,
    Copilot,
    Gemini,
    Hermes,
    OpenCode,
    World,
    assert_has,
    assert_lacks,
    say,
    scenario,
    scenario_for,
)
from rig.model import Call

TASK = {"description": "Find the rate", "prompt": "Look for the tax rate"}
DELEGATIONS = {
    "copilot": Call("task", {**TASK, "name": "finder", "agent_type": "explore"}),
    "opencode": Call("task", {**TASK, "subagent_type": "explore"}),
    "hermes": Call("delegate_task", {"goal": TASK["prompt"]}),
}


@scenario_for(Copilot, OpenCode, Hermes)
def remarks_and_reports(world: World, client: Client) -> None:
    client.set_up()
    looking = replace(client.shell("ls"), remark="The subagent thinks aloud.")
    client.model.subagents[TASK["prompt"]] = [looking, say("It is set in cart.py, line 1.")]
    # Hermes goes on while its subagent works. The brackets keep the command from finding itself.
    wait = client.shell("until grep -rqs 'cart.py, line [1]' /home/dev/.local; do sleep 0.2; done")
    session = client.run(
        "Where is the tax rate?",
        replace(DELEGATIONS[client.name], remark="I will have somebody look."),
        *[wait] * isinstance(client, Hermes),
        say("The cart has it."),
    )
    assert world.conversation(session.id) == [
        ("request", "Where is the tax rate?"),
        ("answer", "I will have somebody look."),
        ("report", "It is set in cart.py, line 1."),
        ("answer", "The cart has it."),
    ], world.conversation(session.id)


@scenario
def a_revised_plan_from_gemini(world: World) -> None:
    gemini, claude = Gemini(world), Claude(world)
    gemini.set_up()
    claude.set_up()
    gemini.run(
        "Plan the new tax rate",
        Call("enter_plan_mode", {}),
        Call("write_file", {"file_path": "tax.md", "content": "# Tax\n\n1. Round each line\n"}),
        *gemini.edit("tax.md", "Round each line", "Round only the total"),
        Call("exit_plan_mode", {"plan_filename": "tax.md"}),
        *gemini.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        gemini.usage_limit(),
    )
    brief = claude.run("Carry on").first.brief
    assert_has(brief, "approved plan", "Round only the total")
    assert_lacks(brief, "Round each line")

"""What the user and one agent agreed on reaches the next agent, though nobody saved it."""

from rig import Claude, Codex, World, assert_has, say, scenario
from rig.plan_mode import plan_mode

REQUEST = "The tax rate goes up to 21 percent. How should we bring it in?"
CHOSEN = "Change the constant in cart.py and leave old invoices alone"
OPTIONS = f"""There are three ways.

A. Read the rate from an environment variable
B. {CHOSEN}
C. Keep a table of rates by date

Which one do you want?"""
STEPS = ("Set TAX to 0.21", "Recompute the gross prices in prices.csv", "Tell the accountant")
PLAN = "# New tax rate\n\n" + "\n".join(f"{n}. {step}" for n, step in enumerate(STEPS, 1))


def hand_over_an_agreement(first: Claude | Codex, second: Claude | Codex) -> None:
    first.set_up()
    second.set_up()
    with plan_mode(first) as session:
        session.ask(REQUEST, say(OPTIONS))
        session.approve(
            "B",
            PLAN,
            *first.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
            first.shell("sh test.sh"),
            first.usage_limit(),
        )
    brief = second.run("Carry on").first.brief
    assert_has(brief, REQUEST, f"B. {CHOSEN}", 'asked: "B"', "approved plan", *STEPS)
    assert_has(
        brief, "sh test.sh", "expected 119, got 121", first.title, "cut off by a usage limit"
    )


@scenario
def agreement_from_claude_to_codex(world: World) -> None:
    hand_over_an_agreement(Claude(world), Codex(world))


@scenario
def agreement_from_codex_to_claude(world: World) -> None:
    hand_over_an_agreement(Codex(world), Claude(world))

"""One agent is cut off, and another continues from the exact spot."""

from rig import Claude, Client, Codex, Gemini, World, assert_has, assert_lacks, scenario
from rig.model import Step

REQUEST = "Raise the tax rate to 21 percent"
# The request, a file changed by a tool, one changed through the shell, the command and its error.
WORK = (REQUEST, "cart.py", "prices.csv", "sh test.sh", "expected 119, got 121")


def hand_over(first: Client, second: Client, *before_the_work: Step) -> str:
    """The brief in the first request of the second client."""
    first.set_up()
    second.set_up()
    first.run(
        REQUEST,
        *before_the_work,
        *first.edit("cart.py", "TAX = 0.19", "TAX = 0.21"),
        # The pattern keeps the file's name out of the command, so only a look at the tree finds it.
        first.shell("sed -i s/119/121/ *.csv"),
        first.shell("sh test.sh"),
        first.usage_limit(),
    )
    return second.run("Carry on").first.brief


@scenario
def claude_to_codex(world: World) -> None:
    brief = hand_over(Claude(world), Codex(world))
    assert_has(brief, *WORK, "exit 3", "Claude Code", "cut off by a usage limit")
    assert world.shell("git status --porcelain") == " M cart.py\n M prices.csv\n"


@scenario
def claude_to_codex_with_a_checkpoint(world: World) -> None:
    claude = Claude(world)
    save = claude.mcp(
        "checkpoint",
        intent="New tax rate",
        next="update the totals in the tests",
        rejected=[{"approach": "rounding each line", "reason": "totals drift by a cent"}],
    )
    brief = hand_over(claude, Codex(world), save)
    title, lead, *_ = brief.splitlines()
    assert_has(title, "New tax rate")
    assert lead == "Next: update the totals in the tests", brief
    assert_has(brief, "rounding each line", "totals drift by a cent")
    assert_has(brief, "cart.py", "expected 119, got 121", "cut off by a usage limit")


@scenario
def codex_to_gemini(world: World) -> None:
    brief = hand_over(Codex(world), Gemini(world))
    assert_has(brief, *WORK, "exit 3", "Codex", "cut off by a usage limit")


@scenario
def gemini_to_claude(world: World) -> None:
    brief = hand_over(Gemini(world), Claude(world))
    assert_has(brief, *WORK, "exit 3", "Gemini CLI", "cut off")
    # Gemini CLI leaves no trace of why it stopped, and the brief does not guess.
    assert_lacks(brief, "usage limit")

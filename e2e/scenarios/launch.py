"""`run`, `handoff`, `sync` and `capture` start the clients, or prepare their start."""

import json

from rig import (
    Claude,
    Client,
    Codex,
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
from rig.model import Json, Step
from rig.terminal import Terminal
from rig.world import HOME, SHOP, write

REQUEST = "Raise the tax rate to 21 percent"
SETTINGS = HOME / ".local/share/crumbtrail/config.toml"
OWN_FLAGS = """\
[agents.claude]
args = ["--permission-mode", "acceptEdits"]
[agents.gemini]
args = ["-m", "gemini-2.5-pro"]
"""


def prepare(world: World, *clients: Client) -> None:
    world.put_crumbs_on_path()
    for client in clients:
        client.set_up()
    write(SETTINGS, OWN_FLAGS)


def until_the_limit(client: Client) -> list[Step]:
    return [*client.edit("cart.py", "TAX = 0.19", "TAX = 0.21"), client.usage_limit()]


@scenario
def run_unattended(world: World) -> None:
    claude, codex = Claude(world), Codex(world)
    prepare(world, claude, codex)
    claude.model.follow(until_the_limit(claude))
    assert_has(world.crumbs("run", "claude", "codex", "--prompt", REQUEST), "Done.")
    assert_has(codex.model.requests[0].brief, REQUEST, "cart.py", "cut off by a usage limit")
    assert_has(world.crumbs("projects"), "Claude Code is at its usage limit until")


@scenario
def run_in_a_terminal(world: World) -> None:
    claude, codex = Claude(world), Codex(world)
    prepare(world, claude, codex)
    state = HOME / ".claude.json"
    write(state, json.loads(state.read_text()) | {"hasCompletedOnboarding": True})
    claude.model.follow(until_the_limit(claude))
    codex.model.follow([say("Taken over.")])
    terminal = Terminal(world)
    terminal.type(
        "stty -g >/tmp/before; crumbs run claude codex; echo exit=$?; stty -g >/tmp/after"
    )
    terminal.wait_for("accept edits")
    terminal.type(REQUEST)
    terminal.wait_for("Taken over.")
    assert_has(codex.model.requests[0].brief, REQUEST, "cart.py", "cut off by a usage limit")
    terminal.type("/quit")
    terminal.wait_for("exit=0")
    assert_has(terminal.text, "Claude Code is at its usage limit until", "Codex takes over")
    terminal.wait_until(lambda: world.shell("cmp -s /tmp/before /tmp/after && echo same; true"))
    # Codex's shared daemon stays, as it does without `run`.
    assert_lacks(world.shell("ps -eo args"), "claude", "crumbs run", "Continue the work")


@scenario_for(Claude, Codex, Gemini, Copilot, OpenCode, Hermes)
def handoff(world: World, client: Client) -> None:
    prepare(world, client)
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "update the totals")
    world.crumbs("checkpoint", "--new", "--intent", "Vouchers", "--next", "check the date")
    world.crumbs("handoff", client.name, "--goal", "tax")
    brief = client.model.requests[0].brief
    assert_has(brief, "New tax rate", "Next: update the totals")
    assert_lacks(brief, "check the date")


@scenario
def handoff_without_hooks(world: World) -> None:
    claude, codex = Claude(world), Codex(world)
    prepare(world, claude)
    claude.run(REQUEST, *until_the_limit(claude))
    codex.model.follow([codex.shell("cat ~/.local/share/crumbtrail/projects/*/handovers/*.md")])
    world.crumbs("handoff", "codex")
    first, second = codex.model.requests
    assert_has(first.text, "first read /home/dev/.local/share/crumbtrail/projects/")
    assert_has(second.text, REQUEST, "+TAX = 0.21")


@scenario
def sync_to_another_home(world: World) -> None:
    claude = Claude(world)
    prepare(world, claude)
    world.shell("git clone -q --bare . /srv/remote.git && git remote add origin /srv/remote.git")
    claude.run(REQUEST, claude.shell("echo book > new.csv"), *until_the_limit(claude))
    world.crumbs("sync", "--yes")
    world.env["CRUMBS_SYNC_KEY"] = world.crumbs("sync", "key")

    # The second machine has nothing of the first but the program and the key.
    world.shell(f"find {HOME} {SHOP} -mindepth 1 -maxdepth 1 ! -name 'Ana*' -exec rm -r {{}} +")
    world.shell("git clone -q /srv/remote.git .")
    codex = Codex(world)
    codex.set_up()
    world.crumbs("sync", "--yes", "--apply")
    assert world.shell("cat cart.py new.csv") == "TAX = 0.21\nbook\n"
    brief = codex.run("Carry on").first.brief
    assert_has(brief, REQUEST, "cart.py", "new.csv", "cut off by a usage limit")


@scenario_for(Claude, Codex, Gemini, Copilot, OpenCode)
def capture_with_an_agents_login(world: World, client: Client) -> None:
    prepare(world, client)
    model = "gemini-2.5-pro" if client.name == "gemini" else None
    write(
        SETTINGS,
        f'[language_model]\nprovider = "agent"\nagent = "{client.name}"\n'
        + (f'model = "{model}"\n' if model else ""),
    )
    state: Json = {"intent": "Slim header", "rejected": [], "direction": None, "question": None}
    client.model.only_answer = say(json.dumps(state | {"next": "mock up the phone layout"}))
    write(SHOP / "notes.txt", "We want a slimmer header.")
    world.crumbs("capture", "notes.txt")
    assert_has(world.crumbs("resume"), "Slim header", "Next: mock up the phone layout")
    [request] = client.model.requests
    assert_has(request.text, "We want a slimmer header.")
    assert_lacks(json.dumps(request.body.get("tools")), "crumbtrail", "shell", "bash", "Bash")
    assert not world.sessions()

"""What `setup` writes works in the real clients, and does no harm when the binary is gone."""

import json
import os
import subprocess

from rig import (
    Client,
    Codex,
    Gemini,
    World,
    assert_has,
    assert_lacks,
    scenario,
    scenario_for_each_client,
)
from rig.client import Session
from rig.world import CRUMBS, HOME, SHOP


def assert_connected(world: World, client: Client) -> Session:
    """The brief arrives once, the MCP server saves, and each event is recorded once."""
    world.crumbs("checkpoint", "--intent", "New tax rate", "--next", "find the rate")
    session = client.run(
        "Carry on",
        client.mcp("checkpoint", next="update the totals"),
        client.shell("sh test.sh"),
    )
    assert_has(session.first.brief, "Next: find the rate")
    assert_has(world.crumbs("resume"), "Next: update the totals", "expected 119, got 121")
    trail = world.trail(session.id)
    assert (trail.count("Carry on"), trail.count("expected 119, got 121")) == (1, 1), trail
    return session


@scenario_for_each_client
def project_scope(world: World, client: Client) -> None:
    world.put_crumbs_on_path()
    client.set_up("--scope", "project")
    assert_lacks(world.shell("git add . && git diff --cached"), "/home")
    world.shell("git commit -qm 'Connect the agents'")
    assert_connected(world, client)
    world.crumbs("doctor")


@scenario_for_each_client
def both_scopes(world: World, client: Client) -> None:
    """Every hook fires twice. The settings live where the clients' own variables say."""
    world.put_crumbs_on_path()
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        world.env[variable] = str(HOME / variable.lower())
    client.configure()
    client.set_up()
    client.set_up("--scope", "project")
    assert_connected(world, client)


@scenario
def gemini_without_the_binary(world: World) -> None:
    gemini = Gemini(world)
    gemini.set_up()
    CRUMBS.unlink()
    session = gemini.run("Run the tests", gemini.shell("sh test.sh"))
    assert_has(session.last.text, "expected 119, got 121")


@scenario
def codex_trust(world: World) -> None:
    """Trust is the user's to give, `doctor` knows whether it was, and nobody else's is lost."""
    codex = Codex(world)
    said = world.crumbs("setup", "--agent", "codex", "--yes", "--no-model")
    assert_has(said, "until you trust them")
    assert_has(world.crumbs("doctor", exits=1), "not trusted")

    hooks_file = HOME / ".codex/hooks.json"
    hooks = json.loads(hooks_file.read_text())
    hooks["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "touch in-our-group"})
    hooks["hooks"]["SessionStart"].append(
        {"hooks": [{"type": "command", "command": "touch after"}]}
    )
    hooks_file.write_text(json.dumps(hooks))
    codex.trust_hooks()
    world.crumbs("doctor")

    # Only Codex itself can tell that a hook has changed since it was trusted.
    hooks_file.write_text(json.dumps(hooks).replace('"timeout": 3', '"timeout": 2'))
    assert_has(world.crumbs("doctor", exits=1), "not trusted", "SessionEnd")

    world.crumbs("uninstall", "--yes")
    codex.run("Hello")
    assert (SHOP / "in-our-group").exists() and (SHOP / "after").exists()


@scenario
def setup_asks_on_a_terminal(world: World) -> None:
    settings = HOME / ".gemini/settings.json"
    for answer, installed in ((b"\n", False), (b"y\n", True)):
        keyboard, terminal = os.openpty()
        os.write(keyboard, answer)
        setup = [str(CRUMBS), "setup", "--no-model"]
        subprocess.run(setup, env=world.env, stdin=terminal, stderr=terminal, check=True)
        assert_has(os.read(keyboard, 4096).decode(), "Make these changes?")
        assert settings.exists() == installed

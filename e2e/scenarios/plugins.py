"""The repository as a marketplace and an extension, installed by each client's own command."""

from rig import Client, Codex, World, assert_has, assert_lacks, scenario_for_each_client
from rig.client import Session
from rig.world import CRUMBS, HOME, REPOSITORY
from scenarios.installation import assert_connected

INSTALL = {
    "claude": "claude plugin validate {0} && claude plugin marketplace add {0}"
    " && claude plugin install crumbtrail@crumbtrail",
    "codex": "codex plugin marketplace add {0} && codex plugin add crumbtrail@crumbtrail",
    "gemini": "gemini extensions install {0} --consent",
}
HOW_TO_GET_IT = "cargo install"


def install(world: World, client: Client) -> None:
    world.shell(INSTALL[client.name].format(REPOSITORY))
    if isinstance(client, Codex):
        path = world.env["PATH"]
        world.env["PATH"] += f":{CRUMBS.parent}"
        assert_has(world.crumbs("doctor", exits=1), "Codex does not trust its hooks")
        world.env["PATH"] = path
        client.trust_hooks()


def assert_offered_once(session: Session) -> None:
    """Codex shows its model only the skill's name and path, and the others its description."""
    text = session.first.text
    skills = text.count("Keeps unfinished work resumable") or text.count("crumbtrail:crumbtrail")
    assert skills == 1, f"the skill is there {skills} times"
    assert text.count("Crumbtrail keeps this project's work state") == 1


@scenario_for_each_client
def plugin(world: World, client: Client) -> None:
    """First without the binary, then with it, then beside `setup`."""
    install(world, client)
    session = client.run("Run the tests", client.shell("sh test.sh"))
    assert session.last.text.count(HOW_TO_GET_IT) == 1
    assert_has(session.last.text, "expected 119, got 121")
    assert_lacks(client.run("Hello").last.text, HOW_TO_GET_IT)
    assert_has(world.crumbs("doctor", exits=1), "plugin", "crumbs cannot be found")

    world.put_crumbs_on_path()
    world.crumbs("doctor")
    # Claude Code leaves a server that did not start alone for a while.
    (HOME / ".claude/mcp-needs-auth-cache.json").unlink(missing_ok=True)
    client.uses_plugin = True
    assert_offered_once(assert_connected(world, client))

    client.uses_plugin = False
    client.set_up()
    assert_offered_once(assert_connected(world, client))

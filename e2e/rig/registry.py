"""Finds the scenarios: every decorated function in a module under scenarios/."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rig.claude import Claude
from rig.client import Client
from rig.codex import Codex
from rig.gemini import Gemini
from rig.world import World

Scenario = Callable[[World], None]
ClientScenario = Callable[[World, Client], None]

_scenarios: dict[str, Scenario] = {}


def scenario(play: Scenario) -> None:
    _register(play.__name__, play)


def scenario_for(*clients: type[Client]) -> Callable[[ClientScenario], None]:
    """Makes a scenario for each of these clients, whose name ends in the client's."""

    def register(play: ClientScenario) -> None:
        def play_with(client: type[Client], world: World) -> None:
            play(world, client(world))

        for client in clients:
            _register(f"{play.__name__}-{client.name}", partial(play_with, client))

    return register


scenario_for_each_client = scenario_for(Claude, Codex, Gemini)


def load_scenarios() -> dict[str, Scenario]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent.parent / "scenarios")]):
        importlib.import_module(f"scenarios.{module.name}")
    return _scenarios


def _register(name: str, play: Scenario) -> None:
    assert name not in _scenarios, f"two scenarios are named {name}"
    _scenarios[name] = play

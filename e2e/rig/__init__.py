"""What scenarios are written with: a scratch machine, the real clients and a scripted model."""

from rig.checks import assert_has, assert_lacks
from rig.claude import Claude
from rig.client import Client
from rig.codex import Codex
from rig.copilot import Copilot
from rig.gemini import Gemini
from rig.hermes import Hermes
from rig.model import say
from rig.opencode import OpenCode
from rig.registry import scenario, scenario_for, scenario_for_each_client
from rig.world import World

__all__ = [
    "Claude",
    "Client",
    "Codex",
    "Copilot",
    "Gemini",
    "Hermes",
    "OpenCode",
    "World",
    "assert_has",
    "assert_lacks",
    "say",
    "scenario",
    "scenario_for",
    "scenario_for_each_client",
]

"""What a new config must meet beyond its types. A stored one is never refused."""

from sitgraph.app import limits
from sitgraph.app.errors import Invalid
from sitgraph_core.backbones.registry import not_installed
from sitgraph_core.config import Config


def check_new_config(config: Config) -> Config:
    limits.check("rounds", check_config(config).rounds, "rounds", "config.rounds")
    return config


def check_config(config: Config) -> Config:
    if problem := not_installed(config.backbone):
        raise Invalid(f"config.backbone: {problem}")
    if config.task == "link" and config.directed:
        raise Invalid(
            "config.directed: a pair has no direction. Remove it, or use the task `node`."
        )
    return config

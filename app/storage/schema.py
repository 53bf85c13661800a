"""Bringing a database up to this release's schema."""

import logging
from importlib.resources import files

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from sitgraph.app.errors import Conflict
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.failures import explained

logger = logging.getLogger(__name__)


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    location = str(files("sitgraph.migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config


def known_revisions() -> list[str]:
    """Newest first."""
    return [
        each.revision for each in ScriptDirectory.from_config(alembic_config()).walk_revisions()
    ]


def revision_of(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def migrate(database: Database) -> None:
    """Of several processes that start at once, one migrates and the others wait for it."""
    known = known_revisions()
    with explained(), database.backend.migrating() as connection:
        found = revision_of(connection)
        if found and found not in known:
            raise Conflict(
                f"The data has the schema {found}, which is from a later release. Install that one."
            )
        if found != known[0]:
            command.upgrade(alembic_config(connection), "head")
            logger.info("Migrated the database", extra={"from": found, "to": known[0]})

"""Draft the next revision from the tables: `python -m sitgraph.migrations.draft "MESSAGE"`."""

import sys
import tempfile
from pathlib import Path

from alembic import command

from sitgraph.app.settings import Settings
from sitgraph.app.storage.database import Database
from sitgraph.app.storage.schema import alembic_config, migrate


def main() -> None:
    number = len(list(Path(__file__).with_name("versions").glob("[0-9]*.py"))) + 1
    with tempfile.TemporaryDirectory() as home:
        database = Database(Settings(home=Path(home), database_url=None))
        migrate(database)
        with database.backend.readers.connect() as connection:
            config = alembic_config(connection)
            command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    main()

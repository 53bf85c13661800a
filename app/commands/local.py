"""Commands that use this machine's settings and database, and no server."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from sitgraph.app.commands import parsing
from sitgraph.app.commands.parsing import AddOption, AddParser, Arguments

if TYPE_CHECKING:
    from sitgraph.app.settings import Settings
    from sitgraph.app.storage.database import Database


def command(
    add_parser: AddParser, name: str, run: Callable[[Arguments], None], help: str
) -> AddOption:
    parser = add_parser(name, help=help, description=help)
    parser.set_defaults(run=run)
    option = parser.add_argument
    option("--home", type=parsing.path, help="where SQLite's data is (default: ~/.sitgraph)")
    return option


def read_settings(**options: Any) -> Settings:
    """Options that are not None replace the environment's."""
    from pydantic import ValidationError

    from sitgraph.app.settings import Settings

    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        for each in error.errors():
            name = str(each["loc"][0])
            source = f"--{name}" if name in given else f"SITGRAPH_{name.upper()}"
            print(f"{source}: {each['msg'].removeprefix('Value error, ')}", file=sys.stderr)
        sys.exit(1)


@contextmanager
def opened(settings: Settings) -> Iterator[Database]:
    from sqlalchemy.exc import DatabaseError

    from sitgraph.app.errors import DatabaseAway
    from sitgraph.app.storage.database import Database

    with closing(Database(settings)) as database:
        try:
            yield database
        except (OSError, DatabaseError, DatabaseAway) as error:
            cause = str(error.__cause__ or error).splitlines()[0].rstrip(".")
            remedy = "SITGRAPH_DATABASE_URL" if settings.database_url else "--home"
            sys.exit(
                f"sitgraph: cannot use the data in {database.backend}: {cause}. Check {remedy}."
            )

"""backup and restore."""

from sitgraph.app.commands import local, parsing
from sitgraph.app.commands.output import counted
from sitgraph.app.commands.parsing import AddParser, Arguments


def add_to(add_parser: AddParser) -> None:
    option = local.command(
        add_parser, "backup", _back_up, "write all data to one file, also while serving"
    )
    option("file", type=parsing.path)

    option = local.command(
        add_parser, "restore", _restore, "load a backup into either database, also while serving"
    )
    option("file", type=parsing.path)
    option("--replace", action="store_true", help="discard what the database holds")


def _back_up(arguments: Arguments) -> None:
    from sitgraph.app.storage.backup import back_up

    with local.opened(local.read_settings(home=arguments.home)) as database:
        back_up(database, arguments.file)
    print(f"Backed up {database.backend} to {arguments.file}")


def _restore(arguments: Arguments) -> None:
    from sitgraph.app.storage.backup import restore

    with local.opened(local.read_settings(home=arguments.home)) as database:
        graphs = restore(database, arguments.file, replace=arguments.replace)
    print(f"Restored {counted(graphs, 'graph')} into {database.backend}")

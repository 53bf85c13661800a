"""Alembic runs this file, with the connection that `migrate` hands it."""

from alembic import context

from sitgraph.app.tables import Table

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Table.metadata,
    render_as_batch=True,
)
context.run_migrations()

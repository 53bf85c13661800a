"""Alembic's environment and revisions: the only way a schema comes to exist."""

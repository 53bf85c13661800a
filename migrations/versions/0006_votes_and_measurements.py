"""Votes and measurements"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("questions", sa.Column("votes", sa.Integer(), server_default="1", nullable=False))
    op.create_table(
        "votes",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("text_version", sa.Integer(), nullable=False),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("answer", sa.String(), nullable=False),
        sa.Column("class_number", sa.Integer(), nullable=True),
        sa.Column("note", sa.String(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=True),
        sa.Column("saw_guess", sa.Boolean(), nullable=False),
        sa.Column("standing", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        _owned_by_question("votes"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_votes")),
    )
    for column in ("node", "standing"):
        op.create_index(op.f(f"ix_votes_question_key_{column}"), "votes", ["question_key", column])
    op.create_table(
        "item_leases",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("desk", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _owned_by_question("item_leases"),
        sa.PrimaryKeyConstraint("question_key", "node", "reviewer", name=op.f("pk_item_leases")),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "postgresql":
        # Or a question that is newer than the statistics would be taken to have no votes.
        op.execute("ALTER TABLE votes ALTER COLUMN question_key SET STATISTICS 0")


def _owned_by_question(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_question_key")
    return sa.ForeignKeyConstraint(
        ["question_key"], ["questions.key"], name=name, ondelete="CASCADE"
    )

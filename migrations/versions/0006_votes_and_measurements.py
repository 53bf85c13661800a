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
    _add_measurements()
    if op.get_bind().dialect.name == "postgresql":
        # Or a question that is newer than the statistics would be taken to have no votes.
        op.execute("ALTER TABLE votes ALTER COLUMN question_key SET STATISTICS 0")


def _add_measurements() -> None:
    op.create_table(
        "measurements",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("set_key", sa.Integer(), nullable=True),
        sa.Column("round_id", sa.String(), nullable=True),
        sa.Column("labels", sa.Integer(), nullable=False),
        sa.Column("answers", sa.LargeBinary(), nullable=True),
        sa.Column("accuracy", sa.JSON(none_as_null=True), nullable=True),
        _owned_by_question("measurements"),
        sa.ForeignKeyConstraint(
            ["set_key"],
            ["prediction_sets.key"],
            name=op.f("fk_measurements_set_key"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_measurements")),
    )
    for column in ("question_key", "set_key"):
        op.create_index(op.f(f"ix_measurements_{column}"), "measurements", [column])
    # The kept sets whose number of labels is known: a round's, or one with the present labels.
    op.execute(
        """
        INSERT INTO measurements (question_key, set_key, round_id, labels)
        SELECT q.key, s.key, s.round_id, coalesce(
            r.label_count,
            (SELECT count(*) FROM labels WHERE question_key = q.key AND purpose != 'audit')
        )
        FROM prediction_sets s JOIN jobs j ON j.key = s.job_key
        JOIN questions q ON q.key = j.question_key LEFT JOIN rounds r ON r.key = j.key
        WHERE s.kept AND (r.label_count IS NOT NULL OR s.label_version = q.label_version)
        ORDER BY s.key
        """
    )


def _owned_by_question(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_question_key")
    return sa.ForeignKeyConstraint(
        ["question_key"], ["questions.key"], name=name, ondelete="CASCADE"
    )

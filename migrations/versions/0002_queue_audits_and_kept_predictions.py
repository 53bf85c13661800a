"""Queue, audits and kept predictions"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "audits",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("set_key", sa.Integer(), nullable=False),
        sa.Column("focus", sa.Integer(), nullable=True),
        sa.Column("first_node_at", sa.DateTime(), nullable=True),
        sa.Column("last_node_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("closed_at", sa.DateTime(), nullable=True),
        sa.Column("probabilities", sa.LargeBinary(), nullable=False),
        sa.Column("draws", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["key"], ["questions.key"], name=op.f("fk_audits_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_audits")),
        sa.UniqueConstraint("id", name=op.f("uq_audits_id")),
    )
    op.create_table(
        "class_vectors",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("text_hash", sa.LargeBinary(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_class_vectors_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("question_key", "text_hash", name=op.f("pk_class_vectors")),
    )
    op.create_table(
        "reviews",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("label_version", sa.Integer(), nullable=False),
        sa.Column("queues", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("suspects", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_reviews_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("question_key", name=op.f("pk_reviews")),
    )
    op.create_table(
        "audit_items",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("final_class_number", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["audits.key"],
            name=op.f("fk_audit_items_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("question_key", "node", name=op.f("pk_audit_items")),
        sqlite_with_rowid=False,
    )

    # Not in batches, which would rebuild the tables and lose their AUTOINCREMENT.
    op.add_column(
        "label_events", sa.Column("purpose", sa.String(), server_default="training", nullable=False)
    )

    op.add_column(
        "labels", sa.Column("purpose", sa.String(), server_default="training", nullable=False)
    )

    op.add_column(
        "prediction_sets",
        sa.Column("kept", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column(
        "prediction_sets", sa.Column("weights", sa.JSON(none_as_null=True), nullable=True)
    )

    op.add_column("predictions", sa.Column("text_class_number", sa.Integer(), nullable=True))
    op.add_column("predictions", sa.Column("text_confidence", sa.Double(), nullable=True))
    op.add_column("predictions", sa.Column("drivers", sa.LargeBinary(), nullable=True))

    op.add_column(
        "questions",
        sa.Column("descriptions", sa.JSON(none_as_null=True), server_default="{}", nullable=False),
    )
    op.add_column("questions", sa.Column("candidate_key", sa.Integer(), nullable=True))
    op.add_column(
        "questions", sa.Column("pinned", sa.Boolean(), server_default=sa.false(), nullable=False)
    )

    op.add_column("rounds", sa.Column("label_version", sa.Integer(), nullable=True))
    op.add_column("rounds", sa.Column("settled", sa.Boolean(), nullable=True))

    op.execute("UPDATE questions SET candidate_key = served_key")
    op.execute(
        "UPDATE prediction_sets SET kept = true WHERE key IN (SELECT served_key FROM questions)"
    )
    # Encoding a graph asks for its first queue, and these are past that.
    op.execute(
        """
        INSERT INTO jobs
            (question_key, kind, lane, status, not_before, attempt, crashes, progress, created_at)
        SELECT key, 'queue', 'live', 'queued', created_at, 0, 0, 0, CURRENT_TIMESTAMP
        FROM (
            SELECT questions.key, graphs.created_at FROM questions
            JOIN graphs ON graphs.key = questions.graph_key
            JOIN encodings ON encodings.graph_key = graphs.key
        ) AS encoded
        """
    )

"""First schema"""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "graphs",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("node_count", sa.Integer(), nullable=False),
        sa.Column("edge_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_graphs")),
        sa.UniqueConstraint("id", name=op.f("uq_graphs_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "text_vectors",
        sa.Column("text_hash", sa.LargeBinary(), nullable=False),
        sa.Column("text_encoder", sa.String(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("text_hash", "text_encoder", name=op.f("pk_text_vectors")),
    )
    op.create_table(
        "edges",
        sa.Column("graph_key", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("source", sa.Integer(), nullable=False),
        sa.Column("target", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["graph_key"], ["graphs.key"], name=op.f("fk_edges_graph_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("graph_key", "number", name=op.f("pk_edges")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "encodings",
        sa.Column("graph_key", sa.Integer(), nullable=False),
        sa.Column("text_encoder", sa.String(), nullable=False),
        sa.Column("transforms", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["graph_key"], ["graphs.key"], name=op.f("fk_encodings_graph_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("graph_key", name=op.f("pk_encodings")),
    )
    op.create_table(
        "nodes",
        sa.Column("graph_key", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("text_hash", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=True),
        sa.Column("features", sa.JSON(), nullable=True),
        sa.Column("metadata", sa.JSON(), nullable=True),
        sa.Column("text", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["graph_key"], ["graphs.key"], name=op.f("fk_nodes_graph_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("graph_key", "number", name=op.f("pk_nodes")),
    )
    with op.batch_alter_table("nodes", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_nodes_id_graph_key"), ["id", "graph_key"], unique=True)
        batch_op.create_index(batch_op.f("ix_nodes_text_hash"), ["text_hash"], unique=False)

    op.create_table(
        "questions",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("graph_key", sa.Integer(), nullable=False),
        sa.Column("classes", sa.JSON(), nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("label_version", sa.Integer(), nullable=False),
        sa.Column("served_key", sa.Integer(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["graph_key"], ["graphs.key"], name=op.f("fk_questions_graph_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_questions")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("questions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_questions_graph_key"), ["graph_key"], unique=False)

    op.create_table(
        "jobs",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("lane", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("not_before", sa.DateTime(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("lease_expires_at", sa.DateTime(), nullable=True),
        sa.Column("phase", sa.String(), nullable=True),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("seconds_left", sa.Double(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=True),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_jobs_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_jobs")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("jobs", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_jobs_question_key"), ["question_key"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_jobs_question_key_kind_status"),
            ["question_key", "kind", "status"],
            unique=True,
            sqlite_where=sa.text("status IN ('queued', 'running')"),
        )
        batch_op.create_index(batch_op.f("ix_jobs_status"), ["status"], unique=False)

    op.create_table(
        "label_events",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("class_number", sa.Integer(), nullable=False),
        sa.Column("text_hash", sa.LargeBinary(), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_label_events_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_label_events")),
    )
    with op.batch_alter_table("label_events", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_label_events_question_key"), ["question_key"], unique=False
        )

    op.create_table(
        "labels",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("class_number", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_labels_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("question_key", "node", name=op.f("pk_labels")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "prediction_sets",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("job_key", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("label_version", sa.Integer(), nullable=False),
        sa.Column("round_id", sa.String(), nullable=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("pseudo_label_count", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_key"], ["jobs.key"], name=op.f("fk_prediction_sets_job_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_prediction_sets")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("prediction_sets", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_prediction_sets_job_key"), ["job_key"], unique=False)

    op.create_table(
        "rounds",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("config", sa.JSON(), nullable=False),
        sa.Column("following", sa.Integer(), nullable=False),
        sa.Column("label_count", sa.Integer(), nullable=True),
        sa.Column("pseudo_label_counts", sa.JSON(), nullable=True),
        sa.Column("text_encoder", sa.String(), nullable=True),
        sa.Column("language_model", sa.String(), nullable=True),
        sa.Column("promoted", sa.Boolean(), nullable=True),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("weights", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["key"], ["jobs.key"], name=op.f("fk_rounds_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_rounds")),
        sa.UniqueConstraint("id", name=op.f("uq_rounds_id")),
    )
    op.create_table(
        "predictions",
        sa.Column("set_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("class_number", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("sit_confidence", sa.Double(), nullable=True),
        sa.Column("is_pseudo_label", sa.Boolean(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("probabilities", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["set_key"],
            ["prediction_sets.key"],
            name=op.f("fk_predictions_set_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("set_key", "node", name=op.f("pk_predictions")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pseudo_labels",
        sa.Column("round_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("class_number", sa.Integer(), nullable=False),
        sa.Column("sit_confidence", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["round_key"],
            ["rounds.key"],
            name=op.f("fk_pseudo_labels_round_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("round_key", "node", name=op.f("pk_pseudo_labels")),
        sqlite_with_rowid=False,
    )

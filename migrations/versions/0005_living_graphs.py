"""Living graphs"""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_LONG = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "memberships",
        sa.Column("graph_key", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("kind", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("awaited", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.ForeignKeyConstraint(
            ["graph_key"], ["graphs.key"], name=op.f("fk_memberships_graph_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("graph_key", "name", "kind", "node", name=op.f("pk_memberships")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_memberships_graph_key_node"), "memberships", ["graph_key", "node"])

    op.create_table(
        "old_texts",
        sa.Column("graph_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("text_version", sa.Integer(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["graph_key"], ["graphs.key"], name=op.f("fk_old_texts_graph_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("graph_key", "node", "text_version", name=op.f("pk_old_texts")),
    )
    op.create_table(
        "reopened",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("cause", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_reopened_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("question_key", "node", name=op.f("pk_reopened")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "servings",
        sa.Column("key", _LONG, nullable=False),
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("node", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=True),
        sa.Column("label", sa.String(), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.Column("source", sa.String(), nullable=True),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("round_id", sa.String(), nullable=True),
        sa.Column("text_version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_servings_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_servings")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_servings_question_key_key"),
        "servings",
        ["question_key", "key"],
        sqlite_where=sa.text("until IS NULL"),
        postgresql_where=sa.text("until IS NULL"),
    )
    op.create_index(
        op.f("ix_servings_question_key_node_until"), "servings", ["question_key", "node", "until"]
    )

    op.create_table(
        "tenures",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.Column("round_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_tenures_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_tenures")),
    )
    op.create_index(op.f("ix_tenures_question_key"), "tenures", ["question_key"])

    op.create_table(
        "loads",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("request", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["key"], ["jobs.key"], name=op.f("fk_loads_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_loads")),
    )
    op.create_table(
        "load_parts",
        sa.Column("load_key", sa.Integer(), nullable=False),
        sa.Column("file", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["load_key"], ["loads.key"], name=op.f("fk_load_parts_load_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("load_key", "file", "position", name=op.f("pk_load_parts")),
    )
    op.add_column("edges", sa.Column("kind", sa.Integer(), server_default="0", nullable=False))
    op.create_index(op.f("ix_edges_graph_key_source"), "edges", ["graph_key", "source"])
    op.create_index(op.f("ix_edges_graph_key_target"), "edges", ["graph_key", "target"])

    op.add_column("encodings", sa.Column("basis", sa.String(), server_default="", nullable=False))
    op.add_column(
        "encodings", sa.Column("fitted_nodes", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column(
        "encodings", sa.Column("fitted_version", _LONG, server_default="0", nullable=False)
    )

    op.add_column("graphs", sa.Column("numbered", sa.Integer(), server_default="0", nullable=False))
    op.add_column("graphs", sa.Column("version", _LONG, server_default="0", nullable=False))
    op.add_column("graphs", sa.Column("deleted_version", _LONG, server_default="0", nullable=False))
    op.add_column("graphs", sa.Column("erased_version", _LONG, server_default="0", nullable=False))
    op.add_column(
        "graphs", sa.Column("kinds", sa.JSON(), server_default='["link"]', nullable=False)
    )
    op.add_column("graphs", sa.Column("language", sa.String(), nullable=True))
    op.add_column("graphs", sa.Column("report", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("graphs", sa.Column("file_options", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("graphs", sa.Column("retention_days", sa.Integer(), nullable=True))
    op.add_column("graphs", sa.Column("retention_run_at", sa.DateTime(), nullable=True))

    op.add_column(
        "label_events", sa.Column("text_version", sa.Integer(), server_default="1", nullable=False)
    )
    op.add_column("label_events", sa.Column("label", sa.String(), nullable=True))
    op.add_column(
        "label_events", sa.Column("cause", sa.String(), server_default="given", nullable=False)
    )
    op.create_index(
        op.f("ix_label_events_question_key_subject"), "label_events", ["question_key", "subject"]
    )

    op.add_column(
        "nodes", sa.Column("text_version", sa.Integer(), server_default="1", nullable=False)
    )
    op.add_column("nodes", sa.Column("version", _LONG, server_default="0", nullable=False))
    op.add_column("nodes", sa.Column("added_at", sa.DateTime(), nullable=True))
    op.create_index(
        op.f("ix_nodes_graph_key_version"),
        "nodes",
        ["graph_key", "version"],
        sqlite_where=sa.text("version > 0"),
        postgresql_where=sa.text("version > 0"),
    )

    op.add_column(
        "prediction_sets", sa.Column("graph_version", _LONG, server_default="0", nullable=False)
    )
    op.add_column(
        "prediction_sets", sa.Column("scored_version", _LONG, server_default="0", nullable=False)
    )
    op.add_column(
        "prediction_sets", sa.Column("basis", sa.String(), server_default="", nullable=False)
    )
    op.add_column("prediction_sets", sa.Column("local_model", sa.LargeBinary(), nullable=True))

    op.add_column(
        "predictions", sa.Column("text_version", sa.Integer(), server_default="1", nullable=False)
    )
    op.add_column("predictions", sa.Column("lent_by", sa.String(), nullable=True))

    op.add_column(
        "pretrainings", sa.Column("basis", sa.String(), server_default="", nullable=False)
    )

    op.add_column(
        "questions", sa.Column("name", sa.String(), server_default="default", nullable=False)
    )
    op.add_column("questions", sa.Column("drift", sa.JSON(none_as_null=True), nullable=True))
    op.create_index(
        op.f("ix_questions_graph_key_name"), "questions", ["graph_key", "name"], unique=True
    )

    op.add_column("reviews", sa.Column("graph_version", _LONG, server_default="0", nullable=False))

    op.add_column("rounds", sa.Column("basis", sa.String(), server_default="", nullable=False))
    op.add_column("rounds", sa.Column("graph_version", _LONG, server_default="0", nullable=False))

    op.execute("UPDATE graphs SET numbered = node_count")
    op.execute(
        "UPDATE encodings SET fitted_nodes = (SELECT node_count FROM graphs WHERE key = graph_key)"
    )
    questions = sa.table("questions", sa.column("key"), sa.column("classes", sa.JSON))
    for key, classes in op.get_bind().execute(sa.select(questions)).all():
        _name_classes_and_begin_history(key, classes)
    op.drop_column("label_events", "class_number")

    if op.get_bind().dialect.name == "postgresql":
        # For the reason that 0004 gives.
        for table, column in (
            ("label_events", "question_key"),
            ("memberships", "graph_key"),
            ("servings", "question_key"),
        ):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")
    else:
        _tell_sqlite_that_graphs_are_large()


def _tell_sqlite_that_graphs_are_large() -> None:
    """It supposes ten rows for each graph, and would sooner read them all than use an index."""
    op.execute("ANALYZE sqlite_master")
    for table, index, rows in (
        ("edges", "edges", "1000000 500000 1"),
        ("edges", "ix_edges_graph_key_source", "1000000 500000 5"),
        ("edges", "ix_edges_graph_key_target", "1000000 500000 5"),
        ("memberships", "memberships", "1000000 500000 5 5 1"),
        ("memberships", "ix_memberships_graph_key_node", "1000000 500000 3"),
    ):
        op.execute(f"INSERT INTO sqlite_stat1 VALUES ('{table}', '{index}', '{rows}')")


def _name_classes_and_begin_history(question: int, classes: list[str]) -> None:
    at = sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), sa.DateTime)
    for number, name in enumerate(classes):
        values = {"question": question, "number": number, "name": name}
        op.execute(sa.text(_NAME_EVENTS).bindparams(**values))
        op.execute(sa.text(_BEGIN_HISTORY).bindparams(at, **values))


_NAME_EVENTS = """
    UPDATE label_events SET label = :name WHERE question_key = :question AND class_number = :number
"""
_BEGIN_HISTORY = """
    INSERT INTO servings
        (question_key, node, since, label, confidence, source, model, round_id, text_version)
    SELECT q.key, n.number, :at, :name,
        CASE WHEN l.subject IS NULL THEN p.confidence ELSE 1 END,
        CASE WHEN l.subject IS NOT NULL THEN 'expert'
            WHEN p.is_pseudo_label THEN 'pseudo' ELSE 'model' END,
        CASE WHEN l.subject IS NULL THEN p.model END,
        CASE WHEN l.subject IS NULL THEN s.round_id END, 1
    FROM questions q
    JOIN nodes n ON n.graph_key = q.graph_key
    LEFT JOIN labels l ON l.question_key = q.key AND l.subject = n.number
    LEFT JOIN prediction_sets s ON s.key = q.served_key
    LEFT JOIN predictions p ON p.set_key = q.served_key AND p.node = n.number
    WHERE q.key = :question AND coalesce(l.class_number, p.class_number) = :number
"""

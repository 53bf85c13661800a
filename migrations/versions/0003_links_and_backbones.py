"""Links and backbones"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("label_events", "labels", "pseudo_labels"):
        op.alter_column(table, "node", new_column_name="subject")
    op.add_column("prediction_sets", sa.Column("link_model", sa.String(), nullable=True))
    op.add_column("prediction_sets", sa.Column("link_head", sa.LargeBinary(), nullable=True))
    op.drop_index(op.f("ix_jobs_question_key_kind_status"), "jobs")
    op.create_index(
        op.f("ix_jobs_question_key_kind_status"),
        "jobs",
        ["question_key", "kind", "status"],
        unique=True,
        sqlite_where=sa.text("status IN ('queued', 'running') AND kind != 'query'"),
    )
    op.create_table(
        "pretrainings",
        sa.Column("question_key", sa.Integer(), nullable=False),
        sa.Column("backbone", sa.String(), nullable=False),
        sa.Column("language_model", sa.String(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["question_key"],
            ["questions.key"],
            name=op.f("fk_pretrainings_question_key"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("question_key", "backbone", name=op.f("pk_pretrainings")),
    )
    op.create_table(
        "queries",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("request", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("reply", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["key"], ["jobs.key"], name=op.f("fk_queries_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_queries")),
    )

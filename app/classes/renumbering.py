"""Carrying all that knows a class by its number through a merge or a retirement."""

from typing import Any

import numpy as np
from sqlalchemy import case, delete, update
from sqlalchemy.orm import Session

from sitgraph.app.audits import measurements
from sitgraph.app.classes.plans import Plan
from sitgraph.app.promotion.service import is_set_of, sets_in_use
from sitgraph.app.storage.bulk import CHUNK_ROWS, insert_rows
from sitgraph.app.tables import (
    Audit,
    AuditItem,
    Label,
    Prediction,
    PredictionSet,
    Question,
    Review,
    Standing,
    Vote,
)
from sitgraph_core.audit.sample import RETIRED


def renumber(session: Session, question: Question, plan: Plan) -> None:
    """Labels of a retired class must be gone. Sets that are not in use are given up."""
    retired_votes = update(Vote).where(
        Vote.question_key == question.key, Vote.class_number.in_(plan.retired)
    )
    session.execute(retired_votes.values(standing=Standing.CLOSED))
    for owner, column, retired in (
        (Label.question_key, Label.class_number, None),
        (AuditItem.question_key, AuditItem.final_class_number, RETIRED),
        (Audit.key, Audit.focus, None),
        (Vote.question_key, Vote.class_number, None),
    ):
        fates = {old: retired if new is None else new for old, new in enumerate(plan.fates)}
        own = update(column.class_).where(owner == question.key)
        session.execute(own.values({column: case(fates, value=column, else_=column)}))
    session.execute(delete(Review).filter_by(question_key=question.key))
    measurements.forget(session, question)

    in_use = sets_in_use(session, question)
    sets = update(PredictionSet).where(is_set_of(question))
    session.execute(sets.values(local_model=None, kept=PredictionSet.key.in_(in_use)))
    for key in in_use:
        for start in range(0, question.graph.numbered, CHUNK_ROWS):
            part = Prediction.set_key == key, Prediction.node.between(start, start + CHUNK_ROWS - 1)
            taken = delete(Prediction).where(*part).returning(Prediction.__table__)
            if rows := [dict(row) for row in session.connection().execute(taken).mappings()]:
                insert_rows(session, Prediction, _carried(rows, plan))


def _carried(rows: list[dict[str, Any]], plan: Plan) -> list[dict[str, Any]]:
    """A merged class's probability is added to its heir's, and a retired one's shared out."""
    packed = b"".join(row["probabilities"].ljust(4 * len(plan.fates), b"\0") for row in rows)
    old = np.frombuffer(packed, "<f4").reshape(len(rows), -1)
    new = np.full((len(rows), len(plan.classes.names)), 1e-30)
    for number, fate in enumerate(plan.fates):
        if fate is not None:
            new[:, fate] += old[:, number]
    new = (new / new.sum(axis=1, keepdims=True)).astype("<f4")
    for row, probabilities in zip(rows, new, strict=True):
        answer = int(probabilities.argmax())
        if (text_answer := row["text_class_number"]) is not None:
            # Only the text's first choice is stored, so nothing is known of its second.
            text_answer = plan.fates[text_answer]
            row["text_confidence"] = None if text_answer is None else row["text_confidence"]
        row.update(
            is_pseudo_label=row["is_pseudo_label"] and plan.fates[row["class_number"]] == answer,
            class_number=answer,
            confidence=float(probabilities[answer]),
            probabilities=probabilities.tobytes(),
            text_class_number=text_answer,
        )
    return rows

"""Labels from a reviewer who cannot settle them alone, which become votes.

That is where the question asks for several votes, and on any node that awaits adjudication.
"""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.auth.schemas import Caller
from sitgraph.app.errors import Forbidden
from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.schemas import Labelled, LabelsCreate, Training, Withdrawal
from sitgraph.app.labels.subjects import checked, subjects_of
from sitgraph.app.storage.bulk import chunks
from sitgraph.app.tables import UNSETTLED, AnswerKind, Question, Role, Standing, Vote
from sitgraph.app.votes import service
from sitgraph.app.votes.tally import live_votes

_PENDING = Training(round=None, reason="They wait for other votes, or for an operator.")
_AUDIT_ONLY = Training(
    round=None, reason="These labels answer the audit, so nothing learns from them."
)


def _needing_votes(
    session: Session, question: Question, caller: Caller, subjects: Collection[int]
) -> set[int]:
    if question.is_link or caller.may_act_as(Role.OPERATOR):
        return set()
    if question.votes > 1:
        return set(subjects)
    disputed = select(Vote.node).filter_by(question_key=question.key, standing=Standing.DISPUTED)
    return set(session.scalars(disputed)).intersection(subjects)


def submit(session: Session, question: Question, body: LabelsCreate, caller: Caller) -> Labelled:
    first_added = len(question.classes)
    given = checked(session, question, body)
    voted = _needing_votes(session, question, caller, given)
    direct = {subject: number for subject, number in given.items() if subject not in voted}
    learned, pending = labels.record(session, question, direct, caller.name), 0
    if len(question.classes) > first_added:
        labels.restore(session, question, first_added, caller.name)
        learned = True
    for nodes in chunks(voted):
        votes = [
            Vote(
                node=node,
                text_version=version,
                answer=AnswerKind.LABEL,
                class_number=given[node],
                saw_guess=False,
            )
            for node, version in text_versions(session, question, nodes).items()
        ]
        learned |= service.cast(session, question, votes, caller.name)
        pending += sum(vote.standing in UNSETTLED for vote in votes)
    training = _PENDING if pending else labels.NOTHING_NEW if voted else _AUDIT_ONLY
    if learned:
        training = labels.retrain(session, question)
    return Labelled(pending=pending, **dict(training))


def withdraw(session: Session, question: Question, body: Withdrawal, caller: Caller) -> Training:
    subjects = subjects_of(session, question, body.labels)
    voted = _needing_votes(session, question, caller, subjects)
    direct = [subject for subject in subjects if subject not in voted]
    learned = labels.withdraw(session, question, direct, caller.name)
    for nodes in chunks(sorted(voted)):
        settled = labels.classes_of(session, question, nodes)
        for node, votes in live_votes(session, question, sorted(settled)).items():
            if all(vote.reviewer != caller.name for vote in votes):
                raise Forbidden(
                    f"labels[{subjects.index(node)}]: this label does not rest on a vote of yours, "
                    "so only an operator can withdraw it. Give another label to contest it."
                )
        learned |= service.take_back(session, question, nodes, caller.name)
    return labels.retrain_if(session, question, learned)

"""Labels from a reviewer who cannot settle them alone, which become votes.

That is where the question asks for several votes, and on any node that awaits adjudication.
"""

from collections.abc import Collection

from sqlalchemy.orm import Session

from sitgraph.app.auth.schemas import Caller
from sitgraph.app.errors import Forbidden
from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.labels import service as labels
from sitgraph.app.labels.schemas import Labelled, LabelsCreate, Training, Withdrawal
from sitgraph.app.labels.subjects import subjects_of
from sitgraph.app.tables import UNSETTLED, AnswerKind, Question, Role, Vote
from sitgraph.app.votes import service
from sitgraph.app.votes.tally import live_votes

_PENDING = Training(round=None, reason="They wait for other votes, or for an operator.")


def _needing_votes(
    session: Session, question: Question, caller: Caller, subjects: Collection[int]
) -> set[int]:
    if question.is_link or caller.may_act_as(Role.OPERATOR):
        return set()
    if question.votes > 1:
        return set(subjects)
    return service.disputed_nodes(session, question) & {*subjects}


def submit(session: Session, question: Question, body: LabelsCreate, caller: Caller) -> Labelled:
    known_classes = len(question.classes)
    given = labels.checked(session, question, body)
    versions = text_versions(session, question, _needing_votes(session, question, caller, given))
    direct = {subject: number for subject, number in given.items() if subject not in versions}
    learned = labels.store(session, question, direct, caller.name, known_classes)
    pending = 0
    for node, version in versions.items():
        vote = Vote(
            node=node,
            text_version=version,
            reviewer=caller.name,
            answer=AnswerKind.LABEL,
            class_number=given[node],
            saw_guess=False,
        )
        learned |= service.cast(session, question, vote)
        pending += vote.standing in UNSETTLED
    training = _PENDING if pending else labels.NOTHING_NEW if versions else labels.AUDIT_ONLY
    if learned:
        training = labels.retrain(session, question)
    return Labelled(pending=pending, **dict(training))


def withdraw(session: Session, question: Question, body: Withdrawal, caller: Caller) -> Training:
    subjects = subjects_of(session, question, body.labels)
    voted = _needing_votes(session, question, caller, subjects)
    direct = [subject for subject in subjects if subject not in voted]
    learned = labels.withdraw(session, question, direct, caller.name)
    settled = labels.classes_of(session, question, voted)
    for node in sorted(voted):
        voters = {vote.reviewer for vote in live_votes(session, question, node)}
        if node in settled and caller.name not in voters:
            raise Forbidden(
                f"labels[{subjects.index(node)}]: this label does not rest on a vote of yours, so "
                "only an operator can withdraw it. Give another label to contest it."
            )
        learned |= service.take_back(session, question, node, caller.name)
    return service.follow_up(session, question, learned)

"""Which nodes a reviewer may be given, in view of the others' votes and leases."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.labels.service import classes_of
from sitgraph.app.tables import UNSETTLED, AnswerKind, ItemLease, Question, Standing, Vote, now

# A skip does not last, as an audit's later answers count only once this one is given.
_SKIP_LASTS = timedelta(hours=1)


class Availability:
    def __init__(
        self,
        session: Session,
        question: Question,
        reviewer: str,
        desk: str | None = None,
        *,
        skipped: bool = False,
        held: Iterable[int] = (),
    ) -> None:
        """Without a `desk`, all of the reviewer's own leases are available.

        A skip ends a lease, so one that is `held` came after the skip, and outlasts it.
        """
        self._session, self._question = session, question
        # The nodes that have some of their votes, oldest first.
        self.begun: list[int] = []
        self._barred, seats = set[int](), Counter[int]()
        votes = select(Vote.node, Vote.reviewer, Vote.standing).filter_by(question_key=question.key)
        for vote in session.execute(votes.where(Vote.standing.in_(UNSETTLED)).order_by(Vote.key)):
            seats[vote.node] += 1
            self.begun.append(vote.node)
            if vote.reviewer == reviewer or vote.standing == Standing.DISPUTED:
                self._barred.add(vote.node)
        leases = select(ItemLease).filter_by(question_key=question.key)
        for lease in session.scalars(leases.where(ItemLease.expires_at > now())):
            if lease.reviewer != reviewer:
                seats[lease.node] += 1
            elif desk not in (None, lease.desk):
                self._barred.add(lease.node)
        self._barred |= {node for node, taken in seats.items() if taken >= question.votes}
        if not skipped:
            skips = votes.filter_by(reviewer=reviewer, answer=AnswerKind.SKIP)
            recent = session.scalars(skips.where(Vote.created_at > now() - _SKIP_LASTS))
            self._barred |= set(recent).difference(held)

    def among(self, nodes: Iterable[int]) -> list[int]:
        """In their order, and each once."""
        free = [node for node in dict.fromkeys(nodes) if node not in self._barred]
        labelled = classes_of(self._session, self._question, free)
        present = text_versions(self._session, self._question, free)
        return [node for node in free if node in present and node not in labelled]

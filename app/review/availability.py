"""Which nodes a reviewer may be given, in view of the others' votes and leases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import text_versions
from sitgraph.app.labels.service import classes_of
from sitgraph.app.storage.bulk import chunks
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
        self._session, self._question, self._reviewer = session, question, reviewer
        self._skipped, self._held = skipped, set(held)
        self._at_other_desks, self._leased = set[int](), Counter[int]()
        leases = select(ItemLease).filter_by(question_key=question.key)
        for lease in session.scalars(leases.where(ItemLease.expires_at > now())):
            if lease.reviewer != reviewer:
                self._leased[lease.node] += 1
            elif desk not in (None, lease.desk):
                self._at_other_desks.add(lease.node)

    def among(self, nodes: Iterable[int]) -> list[int]:
        """In their order, and each once."""
        free = [node for chunk in chunks(dict.fromkeys(nodes)) for node in self._free(chunk)]
        labelled = classes_of(self._session, self._question, free)
        present = text_versions(self._session, self._question, free)
        return [node for node in free if node in present and node not in labelled]

    def begun(self, count: int) -> list[int]:
        """About `count` of the free nodes that have some of their votes, oldest first."""
        waiting = select(Vote.node).filter_by(
            question_key=self._question.key, standing=Standing.WAITING
        )
        waiting = waiting.where(Vote.reviewer != self._reviewer).order_by(Vote.key)
        found: dict[int, None] = {}
        with self._session.scalars(waiting.execution_options(yield_per=count)) as batches:
            for nodes in batches.partitions():
                found |= dict.fromkeys(self._free(nodes))
                if len(found) >= count:
                    break
        return list(found)

    def _free(self, nodes: Sequence[int]) -> list[int]:
        barred, seats = set(self._at_other_desks), self._leased.copy()
        votes = select(Vote.node, Vote.reviewer, Vote.standing, Vote.answer, Vote.created_at)
        votes = votes.where(Vote.question_key == self._question.key, Vote.node.in_(nodes))
        for vote in self._session.execute(votes):
            is_own = vote.reviewer == self._reviewer
            if vote.standing in UNSETTLED:
                seats[vote.node] += 1
                if is_own or vote.standing == Standing.DISPUTED:
                    barred.add(vote.node)
            elif is_own and vote.answer == AnswerKind.SKIP and self._skip_lasts(vote):
                barred.add(vote.node)
        return [node for node in nodes if node not in barred and seats[node] < self._question.votes]

    def _skip_lasts(self, skip: Any) -> bool:
        is_recent = skip.created_at > now() - _SKIP_LASTS
        return is_recent and not self._skipped and skip.node not in self._held

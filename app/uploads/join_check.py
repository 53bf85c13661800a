"""Checking and counting what joins an upload's nodes: edges, parents, groups and engagements."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from sitgraph.app import limits
from sitgraph.app.errors import quoted
from sitgraph.app.graphs.content import ENGAGEMENT, NOBODY, NodeCreate, with_kind
from sitgraph.app.uploads.content import Content, EdgeRow, Rows
from sitgraph.app.uploads.node_check import NodeCheck
from sitgraph.app.uploads.schemas import GroupCounts
from sitgraph.app.uploads.spool import Spool
from sitgraph.app.uploads.upload import EdgeBlock, Member, Upload


class JoinCheck:
    def __init__(
        self, content: Content, nodes: NodeCheck, upload: Upload, parents: Spool[list[Member]]
    ) -> None:
        """`parents` holds them until it is known which are in the upload."""
        self._content, self._nodes, self._upload, self._parents = content, nodes, upload, parents
        self._report, self._edge_counts = upload.report, Counter[int]()
        self._has_edge = bytearray()
        # By kind: the hash of each member's group, and its node.
        self._members: dict[int, tuple[array[int], array[int]]]
        self._members = defaultdict(lambda: (array("q"), array("i")))
        self._member_count = self._engagement_count = 0

    def _kind(self, name: str | None, rows: Rows[Any], place: int, *field: str) -> int:
        upload = self._upload
        if name and name not in upload.kinds:
            upload.kinds = with_kind(upload.kinds, name, f"{rows.where(place, *field)}: ")
        return upload.kinds.index(name) if name else 0

    def add_nodes(self, rows: Rows[NodeCreate]) -> None:
        members, parents = list[Member](), list[Member]()
        for node, place in zip(rows.items, rows.places, strict=True):
            if not node.groups and not node.parents:
                continue
            number = self._upload.numbers[node.id]
            for field, found in (("groups", members), ("parents", parents)):
                for name, given in (getattr(node, field) or {}).items():
                    kind = self._kind(name, rows, place, field, name) if given else 0
                    found += [
                        (each, kind, number, found is parents) for each in dict.fromkeys(given)
                    ]
        self._has_edge.extend(bytes(len(rows.items)))
        self._count_members(members)
        if members:
            self._upload.members.append(members)
        if parents:
            self._parents.append(parents)

    def resolve_parents(self) -> None:
        for parents in self._parents:
            numbers = self._nodes.find([parent[0] for parent in parents])
            inside, awaited = [], []
            for parent, number in zip(parents, numbers, strict=True):
                if number is None:
                    awaited.append(parent)
                # Some exports give the root of a thread itself as its parent.
                elif number != parent[2]:
                    inside.append((parent[2], number, None, parent[1]))
            self._report.outside_parents += len(awaited)
            self._upload.members.append(awaited)
            if inside:
                self._add_block(self._upload.edges_to_parents, *zip(*inside, strict=True))

    def add_edges(self, rows: Rows[EdgeRow]) -> None:
        sources, targets, weights, names = zip(*rows.items, strict=True)
        kinds = {
            name: self._kind(name, rows, rows.places[names.index(name)], "kind")
            for name in dict.fromkeys(names)
        }
        ends = self._nodes.find(sources), self._nodes.find(targets)
        columns: list[Sequence[object]] = [*ends, weights, list(map(kinds.get, names))]
        if None in ends[0] or None in ends[1]:
            kept = [at for at in range(len(sources)) if self._has_ends(rows, at, ends)]
            columns = [[column[at] for at in kept] for column in columns]
        self._add_block(self._upload.edges, *columns)

    def _has_ends(self, rows: Rows[EdgeRow], at: int, ends: Sequence[list[int | None]]) -> bool:
        for field, node_id, numbers in zip(
            ("source", "target"), rows.items[at], ends, strict=False
        ):
            if numbers[at] is None:
                self._content.findings.note(
                    rows.places[at],
                    f"{rows.where(rows.places[at], field)}: there is no node "
                    f"{quoted(str(node_id))}. Add the node or remove the edge.",
                )
                return False
        return True

    def _add_block(self, spool: Spool[EdgeBlock], *columns: Sequence[object]) -> None:
        types = (np.int32, np.int32, np.float64, np.int8)
        block = EdgeBlock(*map(np.array, columns, types, strict=True))
        spool.append(block)
        self._edge_counts.update(dict(enumerate(np.bincount(block.kinds).tolist())))
        limits.check("edges", self._edge_counts.total(), "edges", "The graph")
        ends = np.stack(block[:2])[:, block.sources != block.targets]
        np.frombuffer(self._has_edge, bool)[ends[ends < len(self._has_edge)]] = True

    def add_engagements(self, rows: Rows[tuple[str, str]]) -> None:
        kind, members = self._kind(ENGAGEMENT, rows, rows.places[0]), list[Member]()
        numbers = self._nodes.find([node_id for _, node_id in rows.items])
        for (user, node_id), number, place in zip(rows.items, numbers, rows.places, strict=True):
            if number is None and self._content.is_export:
                self._report.outside_engagements += 1
            elif number is None:
                self._content.findings.note(
                    place,
                    f"{rows.where(place, 'node')}: there is no node {quoted(node_id)}. "
                    "Add the node or remove the engagement.",
                )
            elif user not in NOBODY:
                members.append((user, kind, number, False))
        self._engagement_count += len(members)
        self._count_members(members)
        self._upload.engagements.append(members)

    def _count_members(self, members: list[Member]) -> None:
        self._member_count += len(members)
        limits.check("edges", self._member_count, "places in groups", "The graph")
        for name, kind, node, _ in members:
            groups, nodes = self._members[kind]
            groups.append(hash(name))
            nodes.append(node)

    def finish(self) -> None:
        report, kinds = self._report, self._upload.kinds
        report.edges = {kinds[kind]: count for kind, count in self._edge_counts.items() if count}
        is_joined = np.array(self._has_edge, bool)
        for kind, (hashes, numbers) in sorted(self._members.items()):
            groups, nodes = np.asarray(hashes), np.asarray(numbers)
            is_first = _is_first(groups, nodes)
            if kinds[kind] == ENGAGEMENT:
                self._upload.is_first_engagement = is_first[len(nodes) - self._engagement_count :]
            _, group, sizes = np.unique(groups[is_first], return_inverse=True, return_counts=True)
            in_company = nodes[is_first][sizes[group] > 1]
            is_joined[in_company[in_company < len(is_joined)]] = True
            counts = GroupCounts(groups=len(sizes), members=len(group), largest=sizes.max())
            report.groups[kinds[kind]] = counts
        report.isolated_nodes = int((~is_joined).sum())
        if report.outside_engagements and not self._engagement_count:
            self._content.findings.problem(
                "engagements: none of them names a node. Check that their column of posts has the "
                "nodes' ids, and name it in the form field `engagements_post`."
            )


def _is_first(groups: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    order = np.lexsort((groups, nodes))
    is_first = np.ones(len(order), bool)
    is_first[order[1:]] = (np.diff(nodes[order]) != 0) | (np.diff(groups[order]) != 0)
    return is_first

"""One pass over an upload, in which all is checked and counted before anything is stored."""

from typing import IO

from sqlalchemy.orm import Session

from sitgraph.app.graphs.nodes import text_hashes
from sitgraph.app.labels.classes import Classes
from sitgraph.app.rounds.config import check_new_config
from sitgraph.app.tables import Question
from sitgraph.app.uploads import previews
from sitgraph.app.uploads.content import Content, each_settled
from sitgraph.app.uploads.join_check import JoinCheck
from sitgraph.app.uploads.label_check import LabelCheck
from sitgraph.app.uploads.node_check import NodeCheck
from sitgraph.app.uploads.schemas import GraphOptions
from sitgraph.app.uploads.spool import Spool
from sitgraph.app.uploads.upload import Destination, Upload
from sitgraph_core.config import Config


def new_graph(options: GraphOptions) -> Destination:
    config = check_new_config(options.config or Config())
    if config.task == "link":
        return Destination([], config)
    classes = Classes.listed(options.classes or [])
    return Destination(classes.names, config, options.descriptions or {})


def stored_graph(session: Session, question: Question) -> Destination:
    """It is of use for as long as `session` is open."""
    return Destination(
        question.classes,
        Config(**question.config),
        kinds=question.graph.kinds,
        node_count=question.graph.node_count,
        file_options=question.graph.file_options or {},
        find=lambda ids: text_hashes(session, question, ids),
    )


def check(content: Content, destination: Destination, spill: IO[bytes] | None = None) -> Upload:
    """`spill` is a temporary file for an upload that may not fit in memory."""
    findings = content.findings
    upload = Upload(destination, findings.report, spill)
    nodes = NodeCheck(content, destination, upload)
    joins = JoinCheck(content, nodes, upload, Spool(spill))
    labels = LabelCheck(findings, destination, nodes, upload)
    for given in each_settled(content.nodes(labels.is_class), findings):
        added = nodes.add(given)
        joins.add_nodes(added)
        labels.add_nodes(added)
        # A dry run may be of any size, and has use only for the first few.
        if findings.is_dry_run:
            previews.add_nodes(findings.report, added.items)
        else:
            upload.nodes.append(
                [
                    {field: getattr(node, field) for field in node.model_fields_set}
                    for node in added.items
                ]
            )
    nodes.count_texts()
    joins.resolve_parents()
    for edges in each_settled(content.edges(), findings):
        joins.add_edges(edges)
    for engagements in each_settled(content.engagements(), findings):
        joins.add_engagements(engagements)
    joins.finish()
    for labelled in each_settled(content.labels(labels.is_class), findings):
        labels.add_labels(labelled)
    for pairs in each_settled(content.pairs(), findings):
        labels.add_pairs(pairs)
    labels.finish(destination.descriptions)
    previews.settle_labels(upload)
    return upload

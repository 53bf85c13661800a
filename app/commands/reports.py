"""An upload's report, for people."""

from typing import TYPE_CHECKING

from sitgraph.app.commands.output import Output, counted, flag, in_options, pairs
from sitgraph.app.errors import Invalid

if TYPE_CHECKING:
    from sitgraph_client.replies import FileReport, Report


def show(report: Report, out: Output) -> None:
    for file in report["files"]:
        _show_file(file, out)
    groups = {
        kind: f"{counts['groups']} (largest {counts['largest']})"
        for kind, counts in report["groups"].items()
    }
    out.facts(
        {
            "nodes": report["nodes"],
            "of those, stored already": report["known_nodes"] or None,
            "stored texts to be replaced": report["replaced_texts"] or None,
            "edges": pairs(report["edges"]) or 0,
            "groups": pairs(groups),
            "labels": pairs(report["classes"]) or 0,
            "isolated nodes": report["isolated_nodes"],
            "empty texts": report["empty_texts"] or None,
            "repeated rows, left out": report["duplicate_rows"] or None,
            "repeated ids": report["duplicate_ids"] or None,
            "repeated texts": report["duplicate_texts"] or None,
            "replies to absent posts": report["outside_parents"] or None,
            "engagements with absent posts": report["outside_engagements"] or None,
            "tied labels, left out": report["tied_labels"] or None,
        }
    )
    for problem in report["problems"]:
        out.line(f"Problem: {in_options(problem)}")


def _show_file(file: FileReport, out: Output) -> None:
    out.line(file["name"] + (f", as a {file['preset']} export" if file["preset"] else ""))
    facts = {f"  {role}": ", ".join(columns) for role, columns in file["columns"].items()}
    facts["  metadata"] = ", ".join(file["metadata"])
    for title, by_role in (("choose", file["candidates"]), ("consider", file["suggestions"])):
        options = (f"{flag(role)} {' or '.join(columns)}" for role, columns in by_role.items())
        facts[f"  {title}"] = ", ".join(options)
    out.facts(facts)
    out.line()


def refuse_problems(report: Report) -> None:
    if count := report["problem_count"]:
        more = f" That is the first of {counted(count, 'problem')}." if count > 1 else ""
        raise Invalid(report["problems"][0] + more)

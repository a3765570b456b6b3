"""What is particular to each tool's export. A new tool is a new row."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from .names import is_named


@dataclass(frozen=True)
class Export:
    """One tool's layout. Columns are given as patterns, as in ``names``."""

    tool: str = ""
    marks: Sequence[str] = ()  # columns that together identify the tool
    who: Sequence[str] = ()  # the grader or worker, best first
    what: Sequence[str] = ()  # the object or task
    value: Sequence[str] = ()  # the score or label
    true_id: str = ""  # takes the place of ``who`` when two people share a name
    scales: Sequence[Sequence[str]] = ()  # words or letters, lowest first
    lines: str = ""  # a column with several lines of "Label: value" in each cell
    omit: Mapping[str, str] = field(default_factory=dict)  # a column, and the values whose rows do not count
    bookkeeping: str = ""  # where the value's column has any name: the other columns that vary within a task
    all_sheets: bool = False


EXPORTS = [
    Export("HotCRP", ["paper", "title|ove mer", "reviewer name|ove mer", "review|ove mer|overall merit"],
           who=["email", "reviewer name"], what=["paper"], value=["ove mer|overall merit"],
           scales=["DCBA", "EDCBA", "ZYX"]),
    Export("EasyChair", ["submission no", "member name|member no", "scores"],
           who=["member name", "member no"], what=["submission no"], value=["scores overall .*", "scores .+"],
           true_id="member no", lines="scores"),
    Export("OpenReview", ["forum", "profile id|signatures?"],
           who=["profile id"], what=["forum"], value=["(content)? rating (value)?"]),
    Export("CMT", ["paper id", r"q\d+ .* value"],
           who=["reviewer email", "reviewer name"], what=["paper id"], all_sheets=True,
           value=[r"q\d+ .* overall .* value", r"q\d+ .* (rating|recommendation|score) .* value",
                  r"q\d+ .* value"]),
    Export("Greenhouse", ["overall recommendation", "candidate (id|name)?"],
           who=["interviewer name"], what=["candidate id"], value=["overall recommendation"],
           true_id="interviewer id", scales=[["definitely not", "no", "yes", "strong yes"]]),
    Export("Gradescope", ["assignment submission id", "question submission id"],
           who=["grader"], what=["sid", "email", "assignment submission id"], value=["score"],
           omit={"assignment submission id": "point values|rubric numbers|rubric type|scoring method"}),
    Export("Label Studio", ["annotation id|completed by( id)?", "annotator|was cancelled", "id"],
           who=["annotator", "completed by( id)?"], what=["id"], value=["result (?!count).+"],
           omit={"was cancelled": "true"}, bookkeeping=".* (id|at)|lead time|updated by|agreement"),
    Export("Mechanical Turk", ["hit id", "worker id", "answer .+"],
           who=["worker id"], what=["hit id"], value=["answer (?!.*(comment|feedback)).+"],
           omit={"assignment status": "rejected"}),
    Export("Toloka", ["assignment worker id", "output .+"],
           who=["assignment worker id"], what=["assignment task id", "input .+"], value=["output .+"],
           omit={"assignment status": "rejected|skipped|expired"}),
]  # fmt: skip


def recognise(header: Collection[str]) -> Export:
    """The tool that writes this header, or an export with no habits."""
    for export in EXPORTS:
        if all(any(is_named(name, mark) for name in header) for mark in export.marks):
            return export
    return Export()

from team.audit import report
from team.audit.canon import Record
from team.audit.report import text
from team.audit.scan import Scan

__all__ = ["document", "text"]


def document(scan: Scan) -> Record:
    """`schema` names the command, as in every document of ours, so the report's moves aside."""
    fields = report.document(scan)
    return {"report": fields.pop("schema"), **fields}

"""Verdicts as JUnit XML, which CI systems show as tests."""

from xml.etree import ElementTree

from twostate.report.terminal import literal
from twostate.verification.harness import Verification


def as_junit(result: Verification) -> str:
    """A verdict against expectation is a failure; an inconclusive one is an error."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="twostate", tests=str(len(result.claims))
    )
    for claim in result.claims:
        case = ElementTree.SubElement(
            suite, "testcase", classname=claim.kind, name=literal(claim.id).plain
        )
        if claim.verdict != claim.expected:
            message = f"{claim.verdict}, where {claim.expected} was expected"
            kind = "failure" if claim.is_surprise else "error"
            problem = ElementTree.SubElement(case, kind, message=message)
            problem.text = literal(f"{claim.explanation}\n{claim.command}").plain
    for kind in ("failure", "error"):
        suite.set(f"{kind}s", str(len(suite.findall(f"*/{kind}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")

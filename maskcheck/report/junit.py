"""junit.xml: a suite for each check, and a test for each property."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from maskcheck.report import content, text
from maskcheck.runner.results import Result

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: content.Report) -> str:
    root = Element("testsuites", name="maskcheck")
    for result in report.results:
        _suite(root, result)
    # Without these, a reader would show a run that checked nothing as green.
    troubles = report.troubles
    if not troubles and not report.ran:
        troubles = [report.verdict]
    if troubles:
        suite = _add(root, "testsuite", name="maskcheck")
        for number, trouble in enumerate(troubles, 1):
            test = _add(suite, "testcase", classname="maskcheck", name=f"problem {number}")
            _add(test, "error", message=trouble)
    for element in (root, *root):
        for name, tag in _COUNTED.items():
            element.set(name, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    # XML has no way to hold most control characters, even escaped.
    return ElementTree.SubElement(
        parent, tag, {name: text.printable(value) for name, value in attributes.items()}
    )


def _suite(root: Element, result: Result) -> None:
    setting = content.setting(result)
    owner = f"{result.target} ({setting})" if setting else result.target
    suite = _add(root, "testsuite", name=f"{result.contract} {owner}", time=f"{result.seconds:.3f}")
    if result.not_run:
        test = _add(suite, "testcase", classname=owner, name=result.contract)
        _add(test, "skipped", message=result.not_run)
        return
    facts = _add(suite, "properties")
    for name, value in {
        "cases": str(result.cases),
        "search": content.search(result),
        "conventions": ", ".join(content.conventions(result)),
        **({"not tested": "; ".join(result.untested)} if result.untested else {}),
        **result.environment,
    }.items():
        _add(facts, "property", name=name, value=value)
    for p in result.properties:
        test = _add(suite, "testcase", classname=owner, name=p.id)
        if findings := [finding for finding in result.findings if finding.property == p.id]:
            failure = _add(test, "failure", message=findings[0].sentence)
            failure.text = "\n\n".join(text.finding_text(result, one) for one in findings)
        elif p.status == "known":
            excuses = ", ".join(known.id for known in result.known if known.excused)
            _add(test, "skipped", message=f"known finding: {excuses}")
        elif p.status != "pass":
            _add(test, "skipped", message=p.reason)
        elif result.interrupted:
            _add(test, "skipped", message="interrupted before the end")

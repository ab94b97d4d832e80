"""JUnit XML: a suite for each split's questions, and one for the gates."""

from collections.abc import Sequence
from xml.etree import ElementTree

from groundwatch_server.golden.gates import Gate
from groundwatch_server.golden.run import Result, Run, Verdict
from groundwatch_server.terminal import escaped


def junit_xml(run: Run, gates: Sequence[Gate]) -> bytes:
    root = ElementTree.Element("testsuites", name="groundwatch")
    for split, results in run.splits.items():
        suite = _add(root, "testsuite", name=f"golden.{split}")
        properties = _add(suite, "properties")
        for name, value in run.identity.items():
            _add(properties, "property", name=name, value=value)
        for result in results:
            _add_question(suite, result)
    suite = _add(root, "testsuite", name="gates")
    for gate in gates:
        case = _add(suite, "testcase", classname="gates", name=gate.name)
        if not gate.passed:
            _add(case, "failure", message=gate.detail or gate.name, type="gate")
    for element in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(count, str(len(element.findall(f".//{tag}"))))
    for suite in root:
        suite.set("skipped", str(len(suite.findall(".//skipped"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _add_question(suite: ElementTree.Element, result: Result) -> None:
    seconds = sum((attempt.trace or {}).get("latency_ms") or 0 for attempt in result.attempts) / 1000
    case = _add(suite, "testcase", classname=suite.attrib["name"], name=result.question.id, time=f"{seconds:.3f}")
    if result.verdict is Verdict.NOT_MEASURED:
        _add(case, "skipped", message="not measured")
    elif result.failure_codes:
        attempt = result.telling_attempt
        lines = [f"Question: {attempt.asked}", *([f"Answer: {attempt.trace['answer']}"] if attempt.trace else [])]
        lines += [f"{failure.code}: {failure.detail}" for failure in attempt.failures]
        tag = "error" if attempt.error else "failure"
        failure = _add(case, tag, message=", ".join(result.failure_codes), type=result.failure_codes[0])
        failure.text = escaped("\n".join(lines))


def _add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
    # XML can't hold control characters, even as references.
    return ElementTree.SubElement(parent, tag, {name: escaped(value) for name, value in attributes.items()})

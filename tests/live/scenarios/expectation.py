"""Compares what the binary said with an expect.json. Each function yields the faults that it finds."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
EXIT = {"healthy": 0, "blocked": 1, "progressing": 3, "waiting": 3, "retrying": 3, "unknown": 4}
TEXT_LINES, TEXT_COLUMNS = 60, 200


def strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        return strings(list(value.values()))
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def holds(value: Any, part: Any) -> bool:
    """Whether `value` has every key and list item of `part`, where `True` stands for anything not empty."""
    if isinstance(part, dict):
        return isinstance(value, dict) and all(holds(value.get(key), part[key]) for key in part)
    if isinstance(part, list):
        return isinstance(value, list) and all(any(holds(item, wanted) for item in value) for wanted in part)
    return any(strings(value)) if part is True else value == part


def compare_report(expect: Json, report: Json, status: int) -> Iterator[str]:
    verdict = report["verdict"]
    findings = [finding for target in report["targets"] for finding in target["findings"]]
    if verdict not in expect["verdict"]:
        kind = {"blocked": "FALSE ABORT: ", "healthy": "FALSE GREEN: "}.get(verdict, "")
        yield f"{kind}verdict {verdict}, not {' or '.join(expect['verdict'])}"
    if status != EXIT[verdict]:
        yield f"exit status {status} for {verdict}"
    if len(findings) != expect["findings"]:
        yield f"findings {[finding['code'] for finding in findings]}, expected {expect['findings']}"
    for key in ("summary", "evidence", "next"):
        yield from (f"{finding['code']} has no {key}" for finding in findings if not holds(finding, {key: True}))
    said = "\n".join(strings(findings))
    yield from (f"blames the decoy {text!r}" for text in expect.get("never", []) if text in said)
    if findings:
        first = findings[0]
        codes = strings(expect.get("code", first["code"]))
        blamed = [f"{first['resource']['kind']}/{first['resource']['name']}", *first["path"]]
        if first["code"] not in codes:
            yield f"code {first['code']}, not {' or '.join(codes)}"
        if expect.get("resource", blamed[0]) not in blamed:
            yield f"blames {blamed[0]}, not {expect['resource']}"
        if expect.get("advises", "") not in " ".join(strings(first.get("next"))).lower():
            yield f"does not advise {expect['advises']!r}"
    said = "\n".join(strings(findings[0] if findings else report))
    yield from (f"does not say {text!r}" for text in expect.get("mentions", []) if text not in said)
    for target in report["targets"]:
        listed = [(item["kind"], item.get("namespace"), item["name"]) for item in target.get("resources", [])]
        if len(set(listed)) < len(listed):
            yield f"{target['name']} lists a resource twice"
    if not holds(report, expect.get("exact", {})):
        yield f"report lacks {json.dumps(expect['exact'])}"


def compare_text(expect: Json, text: str) -> Iterator[str]:
    lines = sum(1 + len(line) // TEXT_COLUMNS for line in text.splitlines())
    if lines > TEXT_LINES:
        yield f"text takes {lines} lines"
    unwrapped = " ".join(text.split())
    yield from (f"text does not say {words!r}" for words in expect.get("mentions", []) if words not in unwrapped)


def find_leaks(expect: Json, where: str, text: str) -> Iterator[str]:
    yield from (f"{where} leaks {secret!r}" for secret in expect.get("secrets", []) if secret in text)

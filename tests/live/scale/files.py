"""Makes `kubectl get` files of any size, from copies of the objects that fixtures recorded on a real cluster."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
FIXTURES = Path(__file__).resolve().parents[3] / "fixtures"
BROKEN, WELL, CUSTOM = "image-tag-missing", "sidecar-healthy", "custom-workload-pods-fail"
SERVICE = "service-selector-mistyped"
BROKEN_ONE_IN = 10


def _recording(fixture: str) -> Json:
    recording: Json = json.loads((FIXTURES / fixture / "recording.json").read_text())
    return recording


def taken() -> float:
    """A time at which every fixture's failure has lasted long enough to be a finding."""
    return max(datetime.fromisoformat(_recording(it)["time"]).timestamp() for it in (BROKEN, WELL, CUSTOM, SERVICE))


def _objects(fixture: str) -> list[Json]:
    answers = [read["answer"] for read in _recording(fixture)["reads"] if isinstance(read["answer"], dict)]
    return [item for answer in answers for item in answer.get("objects", [])]


def _copies(objects: list[Json], name: str, numbers: range) -> Iterator[Json]:
    """In each copy, `name` has a number added wherever it stands, and each object has a UID of its own."""
    text = json.dumps(objects)
    for number in numbers:
        copy = text.replace(name, f"{name}{number}x")
        for item in objects:
            copy = copy.replace(item["metadata"]["uid"], f"{number:08x}{item['metadata']['uid'][8:]}")
        yield from json.loads(copy)


def _of_kinds(objects: list[Json], *kinds: str) -> list[Json]:
    return [item for item in objects if item["kind"] in kinds]


def failing_pods(count: int) -> list[Json]:
    """One Deployment whose new pods all lack their image, each with its events."""
    objects = _objects(BROKEN)
    pod = next(it for it in _of_kinds(objects, "Pod") if it["status"]["phase"] == "Pending")
    name = pod["metadata"]["name"]
    events = [it for it in _of_kinds(objects, "Event") if it["involvedObject"]["name"] == name]
    return [*_of_kinds(objects, "Deployment", "ReplicaSet"), *_copies([pod, *events], name, range(count))]


def custom_resources(count: int) -> list[Json]:
    """Custom resources in one namespace, each with a ReplicaSet of failing pods."""
    objects = _of_kinds(_objects(CUSTOM), "Release", "ReplicaSet", "Pod")
    # The resource is called `api`, as the start of `apiVersion` is.
    text = json.dumps(objects).replace('"api"', '"shop"').replace('"api-', '"shop-')
    return list(_copies(json.loads(text), "shop", range(count)))


def applications(count: int) -> list[Json]:
    """Applications in namespaces of their own, of which a tenth fail."""
    broken = count // BROKEN_ONE_IN
    return [*_copies(_objects(BROKEN), BROKEN, range(broken)), *_copies(_objects(WELL), WELL, range(broken, count))]


def namespaces(count: int) -> list[Json]:
    """The same without the Applications."""
    return [item for item in applications(count) if item["kind"] != "Application"]


def empty_services(count: int) -> list[Json]:
    """Deployments in one namespace, each with a Service whose selector misses its pods. All share one label."""
    objects = _of_kinds(_objects(SERVICE), "Deployment", "ReplicaSet", "Pod", "Service")
    service, deployment = (_of_kinds(objects, kind)[0] for kind in ("Service", "Deployment"))
    name = deployment["metadata"]["name"]
    service["metadata"]["name"] = f"to-{name}"
    service["spec"]["selector"] = {"app": f"{name}s"}
    text = json.dumps(objects).replace('"app": ', '"tier": "web", "app": ')
    return list(_copies(json.loads(text), name, range(count)))


def as_json(objects: list[Json]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def as_yaml(objects: list[Json]) -> str:
    """In block style with kubectl's indentation. Strings keep JSON's quotes, which YAML accepts."""

    def lines(value: Any) -> Iterator[str]:
        if isinstance(value, list) and value:
            for item in value:
                yield from (("  " if number else "- ") + line for number, line in enumerate(lines(item)))
        elif isinstance(value, dict) and value:
            for key, item in value.items():
                if isinstance(item, dict | list) and item:
                    yield f"{key}:"
                    yield from (("  " if isinstance(item, dict) else "") + line for line in lines(item))
                else:
                    yield f"{key}: {json.dumps(item)}"
        else:
            yield json.dumps(value)

    return "\n".join(lines({"apiVersion": "v1", "items": objects, "kind": "List"})) + "\n"

"""Builds the lab's images from a static busybox and pushes them to the lab's registry."""

import gzip
import hashlib
import io
import json
import platform
import subprocess
import sys
import tarfile
import urllib.request

REGISTRY = "http://127.0.0.1:5000/v2"
OCI = "application/vnd.oci.image"
ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def send(method: str, url: str, data: bytes = b"", kind: str = "application/octet-stream") -> str:
    request = urllib.request.Request(url, data, {"Content-Type": kind}, method=method)
    with urllib.request.urlopen(request) as reply:
        return str(reply.headers.get("Location", ""))


def root_filesystem(busybox: str) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name in ("bin", "tmp"):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o1777
            tar.addfile(folder)
        tar.add(busybox, "bin/busybox")
        for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            link = tarfile.TarInfo(f"bin/{applet}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(link)
    return buffer.getvalue()


def push_blob(name: str, kind: str, data: bytes) -> dict[str, object]:
    location = send("POST", f"{REGISTRY}/{name}/blobs/uploads/")
    send("PUT", f"{location}&digest={digest(data)}", data)
    return {"mediaType": kind, "digest": digest(data), "size": len(data)}


def push(name: str, tag: str, layer: bytes) -> None:
    config = {
        "architecture": ARCH,
        "os": "linux",
        "config": {
            "Env": ["PATH=/bin", f"VERSION={tag}"],
            "Cmd": ["sh", "-c", "trap exit TERM; sleep 999999 & wait"],
        },
        "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{OCI}.manifest.v1+json",
        "config": push_blob(name, f"{OCI}.config.v1+json", json.dumps(config).encode()),
        "layers": [push_blob(name, f"{OCI}.layer.v1.tar+gzip", gzip.compress(layer, mtime=0))],
    }
    send("PUT", f"{REGISTRY}/{name}/manifests/{tag}", json.dumps(manifest).encode(), f"{OCI}.manifest.v1+json")


if __name__ == "__main__":
    filesystem = root_filesystem(sys.argv[1])
    for name, tag in ("pause", "1"), ("app", "1"), ("app", "2"):
        push(name, tag, filesystem)

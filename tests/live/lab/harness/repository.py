"""A Git repository of one's own in the lab. On the shared branch, anyone's commit would change the revision."""

import json
import shutil
import subprocess
from pathlib import Path

from harness.cluster import STATE, Json


class Repository:
    def __init__(self, name: str) -> None:
        self.url = f"git://git.lab/{name}"
        self._folder = STATE / "served" / name
        self._folder.mkdir(exist_ok=True)
        if not (self._folder / ".git").exists():
            self._git("init", "-q", "-b", "main")

    def _git(self, *args: str) -> str:
        author = ["-c", "user.name=lab", "-c", "user.email=lab@example.invalid"]
        return subprocess.check_output(["git", "-C", str(self._folder), *author, *args], text=True).strip()

    def commit(self, path: str, manifests: list[Json]) -> str:
        """Makes `manifests` the contents of the folder `path`, and returns the revision."""
        (self._folder / path).mkdir(exist_ok=True)
        (self._folder / path / "all.yaml").write_text("\n---\n".join(map(json.dumps, manifests)))
        self._git("add", "-A")
        self._git("commit", "-q", "--allow-empty", "-m", f"Update {path}")
        return self._git("rev-parse", "HEAD")

    def clone(self, folder: Path) -> Path:
        """A clone from which a push reaches this repository."""
        self._git("config", "receive.denyCurrentBranch", "updateInstead")
        author = ["-c", "user.name=lab", "-c", "user.email=lab@example.invalid"]
        self._git("clone", "-q", *author, ".", str(folder))
        return folder

    def remove(self) -> None:
        shutil.rmtree(self._folder)

"""Whole objects in a local folder or an object store. A reader sees all of a write or none of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from solar_pipeline.core.errors import LakeError


@dataclass(frozen=True)
class StoredFile:
    """`path` is relative to the lake and `name` to the folder listed. `version` changes with the content."""

    path: str
    name: str
    size: int
    modified: float
    version: str


class Store:
    def __init__(self, url: str) -> None:
        try:
            self.fs, self.root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise LakeError(f"Cannot open the lake at {url}: {error}") from None
        self.is_local = isinstance(self.fs, LocalFileSystem)

    def location(self, path: str = "") -> str:
        """Where a user finds `path`."""
        full = f"{self.root}/{path}".rstrip("/")
        return full if self.is_local else self.fs.unstrip_protocol(full)

    def exists(self, path: str) -> bool:
        return self.fs.exists(f"{self.root}/{path}")

    def version(self, path: str) -> str:
        return _version(self.fs.info(f"{self.root}/{path}"))

    def modified(self, path: str) -> float:
        """When it was last written, in seconds since 1970."""
        return self.fs.modified(f"{self.root}/{path}").timestamp()

    def open(self, path: str) -> IO[bytes]:
        return self.fs.open(f"{self.root}/{path}")

    def get(self, path: str) -> bytes:
        return self.fs.cat_file(f"{self.root}/{path}")

    def put(self, path: str, content: bytes, *, overwrite: bool = True) -> None:
        """Write one object. Without `overwrite`, raise `FileExistsError` when another writer came first."""
        full = f"{self.root}/{path}"
        try:
            if self.is_local:
                _put_local(Path(full), content, overwrite)
            else:
                self.fs.pipe_file(full, content, mode="overwrite" if overwrite else "create")
        except OSError as error:
            if not overwrite and self.exists(path):  # S3 servers differ in how they say so
                raise FileExistsError(self.location(path)) from None
            reason = error.strerror or error
            raise LakeError(f"Cannot write {self.location(path)}: {reason}. Fix that and run again.") from None

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm_file(f"{self.root}/{path}")

    def folders(self) -> list[str]:
        """The folders at the top of the lake."""
        entries = self.fs.ls(self.root, detail=True)
        return sorted(entry["name"].rsplit("/", 1)[-1] for entry in entries if entry["type"] == "directory")

    def files(self, folder: str) -> list[StoredFile]:
        """The files below `folder` by name, without hidden ones."""
        top, found = f"{self.root}/{folder}", []
        listed = dict(_find_local(top)) if self.is_local else self.fs.find(top, detail=True)
        for full, info in sorted(listed.items()):
            path = full.removeprefix(f"{self.root}/")
            name = path.removeprefix(f"{folder}/")
            is_folder = info["type"] == "directory" or full.endswith("/")  # S3 consoles make an object of a folder
            if "/." not in f"/{name}" and not is_folder:
                modified = info["mtime"] if self.is_local else info["LastModified"].timestamp()
                found.append(StoredFile(path, name, info["size"], modified, _version(info)))
        return found

    def names(self, folder: str) -> list[str]:
        """The `name` of each of `files`, but in a local folder several times as quickly."""
        if not self.is_local:
            return [file.name for file in self.files(folder)]
        top, found = f"{self.root}/{folder}", []
        for below, folders, names in os.walk(top, followlinks=True):
            folders[:] = [name for name in folders if not name.startswith(".")]
            prefix = f"{below}/".removeprefix(f"{top}/")
            found += [prefix + name for name in names if not name.startswith(".")]
        return sorted(found)

    def is_writable(self) -> bool:
        probe = f".{uuid.uuid4().hex}.partial"
        try:
            self.put(probe, b"")
        except LakeError:
            return False
        self.remove(probe)
        return True


def _find_local(folder: str, above: frozenset[str] = frozenset()) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each file's path and fsspec's details, following links. `above` are the folders that a link must not loop to."""
    real = os.path.realpath(folder)
    if real in above or not Path(real).is_dir():
        return
    for entry in list(os.scandir(folder)):
        if entry.is_dir():
            yield from _find_local(entry.path, above | {real})
            continue
        with suppress(FileNotFoundError):  # it was renamed since the folder was listed
            stat = entry.stat(follow_symlinks=entry.is_file())  # a link to nothing is listed, to be named as unreadable
            times = {"mtime": stat.st_mtime, "created": stat.st_ctime}
            yield f"{folder}/{entry.name}", {"type": "file", "size": stat.st_size, "ino": stat.st_ino} | times


def _version(info: dict[str, Any]) -> str:
    return info.get("ETag") or "-".join(str(info[key]) for key in ("size", "mtime", "created", "ino"))


def _put_local(path: Path, content: bytes, overwrite: bool) -> None:
    """Write under a hidden name, which readers of Parquet folders skip, then give it the real one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if overwrite else os.link)(partial, path)
    finally:
        partial.unlink(missing_ok=True)

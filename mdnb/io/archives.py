"""Unpack a zip or tar once, refusing what would escape its folder or fill the disk."""

import contextlib
import functools
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.io.files import home, inside_path, locked, slug
from mdnb.io.fingerprints import Fingerprints

MAX_ZIP_BYTES = 8 * 2**30
MAX_TAR_BYTES = 128 * 2**30  # ETH3D's depth alone is 44 GB
MAX_MEMBERS = 500_000
Member = tuple[str, int, Callable[[], Any]]


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Many zips hold UTF-8 names without the flag that says so."""
    if not member.flag_bits & 0x800:
        with contextlib.suppress(UnicodeError):
            return member.filename.encode("cp437").decode("utf-8")
    return member.filename


def _members(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[Member]:
    if isinstance(archive, zipfile.ZipFile):
        for entry in archive.infolist():
            if entry.external_attr >> 28 == 0xA:
                raise MdnbError(f"{entry.filename!r} is a link")
            if not entry.filename.endswith(("/", "\\")):
                yield _zip_name(entry), entry.file_size, functools.partial(archive.open, entry)
        return
    for member in archive:
        if member.isfile():
            yield member.name, member.size, functools.partial(archive.extractfile, member)
        elif not member.isdir():
            raise MdnbError(f"{member.name!r} is a link or a device")


def _extract(path: Path, folder: Path) -> None:
    is_zip = zipfile.is_zipfile(path) and not tarfile.is_tarfile(path)
    limit, total = MAX_ZIP_BYTES if is_zip else MAX_TAR_BYTES, 0
    with zipfile.ZipFile(path) if is_zip else tarfile.open(path) as archive:
        readers: dict[str, Callable[[], IO[bytes]]] = {}
        for name, size, reader in _members(archive):
            total += size
            if total > limit or len(readers) >= MAX_MEMBERS:
                raise MdnbError(
                    f"it passes the limit of {limit >> 30} GiB or {MAX_MEMBERS:,} files"
                )
            if readers.setdefault(inside_path(name), reader) is not reader:
                raise MdnbError(f"it holds {name!r} twice")
        if total > shutil.disk_usage(folder.parent).free:
            raise MdnbError(f"it needs {total / 1e9:.1f} GB in {folder.parent}; set MDNB_HOME")
        folder.mkdir()
        for name, reader in tqdm(readers.items(), f"Unpacking {path.name}", unit="file", delay=2):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with reader() as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)


def filled_once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """`fill` makes a draft of the folder, which then appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.part")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(Path(f"{draft}.lock"), f"unpacking {folder.name}"):
        try:
            if not folder.exists():
                shutil.rmtree(draft, ignore_errors=True)
                fill(draft)
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


def unpacked(path: Path) -> Path:
    """The folder with the archive's content."""
    fingerprints = Fingerprints(path)
    folder = home() / "datasets" / f"{slug(path.stem)}-{fingerprints.digest(path)}"
    fingerprints.save()
    try:
        return filled_once(folder, functools.partial(_extract, path))
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise MdnbError(f"{path} is not a whole zip or tar archive ({reason}).") from error
    except (MdnbError, OSError) as error:
        raise MdnbError(f"Cannot unpack {path}: {error}.") from error

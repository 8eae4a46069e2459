"""Unpack a download once, refusing an archive that would escape its folder or fill the disk."""

import contextlib
import shutil
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.io.files import home, inside_path, locked, scratch_folder, slug
from mdnb.io.fingerprints import Fingerprints

MAX_ZIP_BYTES = 8 * 2**30
MAX_TAR_BYTES = 128 * 2**30  # ETH3D's depth alone is 44 GB
MAX_MEMBERS = 500_000


def _check(members: list[tuple[str, int]], limit: int, folder: Path) -> None:
    """`members` are names and sizes."""
    total = sum(size for _, size in members)
    if total > limit or len(members) > MAX_MEMBERS:
        raise MdnbError(f"it passes the limit of {limit >> 30} GiB or {MAX_MEMBERS:,} files")
    for name, count in Counter(name for name, _ in members).items():
        if count > 1:
            raise MdnbError(f"it holds {name!r} twice")
    if total > shutil.disk_usage(folder).free:
        raise MdnbError(f"it needs {total / 1e9:.1f} GB in {home()}; set MDNB_HOME")


def _unzip(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        files = [file for file in archive.infolist() if not file.filename.endswith(("/", "\\"))]
        for file in files:
            if file.external_attr >> 28 == 0xA:
                raise MdnbError(f"{file.filename!r} is a link")
            if not file.flag_bits & 0x800:  # many zips hold UTF-8 names without this flag
                with contextlib.suppress(UnicodeError):
                    file.filename = file.filename.encode("cp437").decode("utf-8")
            file.filename = inside_path(file.filename)
        _check([(file.filename, file.file_size) for file in files], MAX_ZIP_BYTES, folder)
        archive.extractall(folder, tqdm(files, f"Unpacking {path.name}", unit="file", delay=2))


def _untar(path: Path, folder: Path) -> None:
    with tarfile.open(path) as archive:
        files = [member for member in archive if not member.isdir()]
        for file in files:
            if not file.isfile():
                raise MdnbError(f"{file.name!r} is a link or a device")
            file.name = inside_path(file.name)
        _check([(file.name, file.size) for file in files], MAX_TAR_BYTES, folder)
        for file in tqdm(files, f"Unpacking {path.name}", unit="file", delay=2):
            (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
            archive.makefile(file, str(folder / file.name))  # its bytes, without owner or mode


def _extract(path: Path, folder: Path) -> None:
    try:
        (_untar if tarfile.is_tarfile(path) else _unzip)(path, folder)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise MdnbError(f"it is not a whole zip or tar archive ({error})") from error


def unpacked(path: Path, name: str = "", unpack: Callable[[Path, Path], None] = _extract) -> Path:
    """The folder that `unpack(path, folder)` fills, once. It appears whole or not at all."""
    fingerprints = Fingerprints(path)
    folder = home() / "datasets" / f"{name or slug(path.stem)}-{fingerprints.checksum(path)}"
    fingerprints.save()
    if folder.exists():  # MDNB_HOME may be read-only
        return folder
    try:
        with (
            scratch_folder(folder.parent) as scratch,
            locked(folder.with_name(f".{folder.name}.lock"), f"unpacking {folder.name}"),
        ):
            if not folder.exists():
                (scratch / "draft").mkdir()
                unpack(path, scratch / "draft")
                (scratch / "draft").rename(folder)
    except (MdnbError, OSError) as error:
        raise MdnbError(f"Cannot unpack {path}: {str(error).rstrip('.')}.") from error
    return folder

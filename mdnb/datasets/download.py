"""Download a dataset once, into MDNB_HOME/downloads."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mdnb.core.errors import MdnbError, note, refusal
from mdnb.io.files import home, locked, sha256

CHUNK_BYTES = 2**16


def _from_url(url: str, part: Path) -> None:
    """Resumes where an earlier try broke off, if the server's tag shows that the file is one."""
    import requests

    tag, headers = part.with_suffix(".tag"), {"Accept-Encoding": "identity"}
    if part.exists() and tag.exists():
        headers |= {"Range": f"bytes={part.stat().st_size}-", "If-Range": tag.read_text()}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        if response.status_code == 416 and "Range" in headers:
            part.unlink()
            return _from_url(url, part)
        response.raise_for_status()
        have = part.stat().st_size if response.status_code == 206 else 0
        if version := response.headers.get("ETag") or response.headers.get("Last-Modified"):
            tag.write_text(version)
        total = have + int(response.headers.get("Content-Length", 0)) or None
        bar = tqdm(desc=part.stem, total=total, initial=have, unit="B", unit_scale=True)
        with bar, part.open("ab" if have else "wb") as file:
            for chunk in response.iter_content(CHUNK_BYTES):
                bar.update(file.write(chunk))
    tag.unlink(missing_ok=True)


def _unless_web_page(draft: Path) -> Path:
    """A portal or a proxy may answer with its own page, and call that a success."""
    with draft.open("rb") as file:
        start = file.read(512)
    if re.match(rb"(\xef\xbb\xbf)?\s*<[!?a-zA-Z]", start):
        draft.unlink()
        raise MdnbError("a web page came in its place, perhaps a proxy's or a network's login")
    return draft


def _from_hub(repository: str, file: str, folder: Path, revision: str = "main") -> Path:
    from huggingface_hub import hf_hub_download

    where: dict[str, Any] = {"repo_type": "dataset", "revision": revision, "local_dir": folder}
    return _unless_web_page(Path(hf_hub_download(repository, file, **where)))


@dataclass(frozen=True)
class Download:
    """`address` is a URL, or `owner/name/file` of a Hugging Face dataset."""

    address: str
    sha256: str | None = None

    @property
    def _name(self) -> str:
        return self.address.rpartition("/")[2]

    def _draft(self, downloads: Path) -> Path:
        """The whole download, under a name that is not yet trusted."""
        if "://" not in self.address:
            return _from_hub(self.address.rpartition("/")[0], self._name, downloads / ".hub")
        part = downloads / f"{self._name}.part"
        _from_url(self.address, part)
        return _unless_web_page(part)

    def fetch(self, kind: str) -> Path:
        path = home() / "downloads" / self._name
        if path.exists():  # MDNB_HOME may be read-only
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(Path(f"{path}.lock"), f"downloading {path.name}"):
            if path.exists():
                return path
            try:
                draft = self._draft(path.parent)
            except Exception as error:  # the hub's transports share no class of error
                reason = refusal(error)
                advice = (
                    f"{reason}. Mend that" if reason else f"{str(error).rstrip('.')}. Run again"
                )
                raise MdnbError(
                    f"Cannot download {self.address}: {advice}, "
                    f"or get it yourself and pass it as {kind}:PATH."
                ) from error
            if self.sha256 and (found := sha256(draft)) != self.sha256:
                draft.unlink()
                raise MdnbError(
                    f"{path.name} has the checksum {found}, not {self.sha256}. "
                    "It was deleted; run again to download it afresh. If its makers have changed "
                    f"it, get it yourself and pass it as {kind}:PATH."
                )
            return draft.replace(path)


class LayeredDepthSplit(Download):
    """A folder with the parquet files of one split. `address` is `owner/name/split`."""

    REVISION = "a2aad776030144950f8cbc2f12e2903b26316ff8"  # as a third party reports it

    @property
    def _name(self) -> str:
        return "-".join(self.address.split("/")[1:])

    def _draft(self, downloads: Path) -> Path:
        from huggingface_hub import HfApi

        repository, _, split = self.address.rpartition("/")
        files: Any = HfApi().list_repo_tree(
            repository, recursive=True, revision=self.REVISION, repo_type="dataset"
        )
        shards = [file for file in files if split in file.path and file.path.endswith(".parquet")]
        if not shards:
            raise MdnbError(f"it lists no parquet file of the {split} split")
        note(f"Downloading {sum(s.size for s in shards) / 1e9:.1f} GB of {self.address}.")
        folder = downloads / f"{self._name}.part"
        for shard in shards:
            _from_hub(repository, shard.path, folder, self.REVISION)
        return folder

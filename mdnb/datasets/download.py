"""Download a dataset's archive, resuming where an earlier try broke off."""

import os
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from mdnb.core.errors import MdnbError
from mdnb.io.files import home, sha256

CHUNK_BYTES = 2**16


@dataclass(frozen=True)
class Download:
    """`address` is a URL, or `owner/name/file` of a Hugging Face dataset."""

    address: str
    sha256: str | None = None

    def _request(self) -> tuple[str, dict[str, str]]:
        if "://" in self.address:
            return self.address, {}
        from huggingface_hub import constants, get_token, hf_hub_url

        if constants.HF_HUB_OFFLINE:
            raise OSError("HF_HUB_OFFLINE is set")
        repository, _, file = self.address.rpartition("/")
        url = hf_hub_url(repository, file, repo_type="dataset", endpoint=os.getenv("HF_ENDPOINT"))
        return url, {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}

    def _continue(self, part: Path) -> None:
        import requests

        url, headers = self._request()
        have = part.stat().st_size if part.exists() else 0
        # Without a checksum, only the server's tag shows that both halves are of one file.
        tag = part.with_suffix(".tag")
        if have and (self.sha256 or tag.exists()):
            headers["Range"] = f"bytes={have}-"
            if not self.sha256:
                headers["If-Range"] = tag.read_text()
        headers["Accept-Encoding"] = "identity"
        with requests.get(url, headers=headers, stream=True, timeout=30) as response:
            if response.status_code == 416 and "Range" in headers:
                part.unlink()
                return self._continue(part)
            response.raise_for_status()
            have *= response.status_code == 206
            if version := response.headers.get("ETag") or response.headers.get("Last-Modified"):
                tag.write_text(version)
            total = have + int(response.headers.get("Content-Length", 0)) or None
            bar = tqdm(desc=part.stem, total=total, initial=have, unit="B", unit_scale=True)
            with bar, part.open("ab" if have else "wb") as file:
                for chunk in response.iter_content(CHUNK_BYTES):
                    bar.update(file.write(chunk))
        tag.unlink(missing_ok=True)

    def fetch(self, name: str) -> Path:
        path = home() / "downloads" / self.address.rpartition("/")[2]
        part = path.with_name(f"{path.name}.part")
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if path.exists():
                return path
            try:
                self._continue(part)
            except OSError as error:
                raise MdnbError(
                    f"Cannot download {self.address} ({error}). Run again to resume, "
                    f"or get the file yourself and pass it as {name}:PATH."
                ) from error
            if self.sha256 and (found := sha256(part)) != self.sha256:
                part.unlink()
                raise MdnbError(
                    f"{path.name} has the checksum {found}, not {self.sha256}. "
                    "It was deleted; run again to download it afresh."
                )
            return part.replace(path)

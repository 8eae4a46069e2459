"""How passes are run. Only `resize` and `precision` change a result."""

from dataclasses import dataclass

from mdnb.core.errors import MdnbError, unknown
from mdnb.io.images import RESIZE_RULES
from mdnb.models.base import Runtime


@dataclass(frozen=True)
class RunOptions:
    resize: str = "640x480"
    precision: str = "float32"
    device: str = "auto"
    batch_size: int | None = None
    scheduler: str | None = None
    force: bool = False  # run every pass again, whatever is stored
    quiet: bool = False  # show no progress

    def __post_init__(self) -> None:
        if self.resize not in RESIZE_RULES:
            raise unknown("resize rule", self.resize, RESIZE_RULES)
        if self.batch_size is not None and self.batch_size < 1:
            raise MdnbError(f"The batch size must be at least 1, not {self.batch_size}.")
        if len(self.runtimes) > 1 and self.scheduler:
            raise MdnbError("A scheduler's workers each use one device; name one, or none.")

    @property
    def runtimes(self) -> list[Runtime]:
        return [Runtime(device.strip(), self.precision) for device in self.device.split(",")]

from dataclasses import dataclass, field
from pathlib import Path

MB = 1_000_000


@dataclass(frozen=True)
class Settings:
    """The options of `serve`, which describes each."""

    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    models: Path | None = None
    api_keys: tuple[str, ...] = field(default=(), repr=False)
    cors_origins: tuple[str, ...] = ()
    max_batch: int = 10_000
    max_body_mb: int = 5
    max_file_mb: int = 256
    max_unpacked_mb: int = 256
    max_rows: int = 5_000_000
    max_requests: int = 2048
    max_files: int = 4
    request_seconds: float = 30
    drain_seconds: float = 0.5
    access_log: bool = True
    quiet: bool = False

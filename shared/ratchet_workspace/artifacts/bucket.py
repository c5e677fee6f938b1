"""The S3 bucket that runs' files are archived in."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ratchet.errors import EnvironmentFault
from ratchet.redaction import redact
from ratchet.settings.load import Settings

_ANSWER_SECONDS = 6  # n8n gives dispatch 20 for a link.


@dataclass(frozen=True)
class Bucket:
    """A file's key is the prefix, its run's id and its name. Every method blocks."""

    url: str
    endpoint: str | None

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        return cls(url, settings.archive_endpoint) if (url := settings.archive_url) else None

    def put(self, run_id: str, files: Iterable[Path]) -> None:
        with self._client() as s3:
            for file in files:
                place, kind = self._place(run_id, file.name), "text/plain; charset=utf-8"
                s3.put_object(**place, Body=file.read_bytes(), ContentType=kind)

    def has(self, run_id: str, name: str) -> bool:
        with self._client() as s3:
            return bool(s3.head_object(**self._place(run_id, name)))
        return False

    def get(self, run_id: str, name: str) -> bytes | None:
        with self._client() as s3:
            return bytes(s3.get_object(**self._place(run_id, name))["Body"].read())
        return None

    def _place(self, run_id: str, name: str) -> dict[str, str]:
        bucket, *prefix = filter(None, self.url.removeprefix("s3://").split("/"))
        return {"Bucket": bucket, "Key": "/".join((*prefix, run_id, name))}

    @contextmanager
    def _client(self) -> Iterator[Any]:
        """A new one each time, which finds renewed credentials. A missing file ends the block."""
        import boto3  # It is slow to load.
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError

        config = Config(
            connect_timeout=_ANSWER_SECONDS,
            read_timeout=_ANSWER_SECONDS,
            retries={"total_max_attempts": 1},
            request_checksum_calculation="when_required",  # Many servers lack AWS's newer ones.
        )
        try:
            s3 = boto3.Session().client("s3", endpoint_url=self.endpoint, config=config)
            with closing(s3):
                yield s3
        except (BotoCoreError, ClientError, ValueError) as error:
            if not (isinstance(error, ClientError) and _is_of_a_missing_file(error)):
                cause = redact(str(error)).rstrip(".")
                raise EnvironmentFault(f"The archive {self.url} failed: {cause}.") from error


def _is_of_a_missing_file(error: Any) -> bool:
    code = error.response["Error"]["Code"]
    return (error.operation_name, code) in (("HeadObject", "404"), ("GetObject", "NoSuchKey"))

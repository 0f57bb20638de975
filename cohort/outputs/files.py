"""Files that the product writes for users."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import NamedTemporaryFile

from cohort.model.errors import UsageError


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Whole or not at all, and owner-only like the database."""
    if not path.parent.is_dir() or path.is_dir():
        raise UsageError(f"{path} is not a file in a folder that exists.")
    with NamedTemporaryFile(dir=path.parent, prefix=".cohort-draft-", delete=False) as draft:
        try:
            draft.writelines([content] if isinstance(content, bytes) else content)
            draft.close()
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)

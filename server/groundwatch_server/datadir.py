"""The folder that holds what one machine keeps."""

from pathlib import Path

from groundwatch_server.errors import UserError
from groundwatch_server.settings import Settings

DATABASE_FILE = "groundwatch.db"


def has_data(settings: Settings) -> bool:
    """False where opening the store would make an empty one."""
    return bool(settings.database_url or settings.kafka_brokers) or (settings.data_dir / DATABASE_FILE).exists()


def data_file(settings: Settings, name: str) -> Path:
    """Creates the folder and an empty file if need be, both for this user alone: they hold people's questions."""
    path = settings.data_dir / name
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Opening a database that SQLite has open in this process would drop its locks.
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}. Choose another folder with --data-dir.") from None
    return path

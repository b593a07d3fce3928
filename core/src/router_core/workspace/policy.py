"""What a snapshot watches and how large it may grow: the [snapshot] section of the config."""

from attrs import frozen

_SECRETS = (".env*", "!.env.example", "!.env.sample", "!.env.template", ".dev.vars", ".netrc", ".npmrc", ".pypirc")
_KEYS = ("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "id_rsa", "id_ecdsa", "id_ed25519")
_LOCAL_DATA = ("*.db", "*.db-wal", "*.sqlite", "*.sqlite-wal", "*.sqlite3", "*.sqlite3-wal", "*.tfstate", "*.tfvars")


@frozen
class SnapshotPolicy:
    precious: tuple[str, ...] = (*_SECRETS, *_KEYS, *_LOCAL_DATA)
    """Gitignore patterns for untracked files that are watched even when ignored, and whose content no diff shows."""
    max_file_mb: int = 50
    """A larger file is watched by its size and time, and cannot be restored."""
    max_files: int = 1_000_000
    max_total_mb: int = 8000
    """A checkout past either of these two is refused. Outside git they count a tenth."""

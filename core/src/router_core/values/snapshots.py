"""What a snapshot watches and how large it may grow: the [snapshot] section of the config."""

from attrs import field, frozen
from attrs.validators import gt

# Folders that tools fill by themselves: only the files that git tracks in them are watched.
NEVER_MISSED = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".next", ".turbo", ".parcel-cache"}
)
TOOL_CACHES = NEVER_MISSED | {".tox", ".nox", ".venv", "node_modules", ".gradle", ".terraform"}
# When one of these is ignored, the keys and databases in it belong to a dependency or a build.
_GENERATED = frozenset({"venv", ".env", "site-packages", "vendor", "target", "build", "dist", ".cache", "Pods"})
REBUILT = TOOL_CACHES | _GENERATED

_SECRETS = (".env*", "!.env.example", "!.env.sample", "!.env.template", ".dev.vars", ".netrc", ".npmrc", ".pypirc")
_KEYS = ("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "id_rsa", "id_ecdsa", "id_ed25519")
_LOCAL_DATA = ("*.db", "*.db-wal", "*.sqlite", "*.sqlite-wal", "*.sqlite3", "*.sqlite3-wal", "*.tfstate", "*.tfvars")


@frozen
class SnapshotPolicy:
    # Gitignore patterns for untracked files that are watched even when ignored, and whose content no diff shows.
    precious: tuple[str, ...] = (*_SECRETS, *_KEYS, *_LOCAL_DATA)
    # A larger file is watched by its size and time, and cannot be restored.
    max_file_mb: int = field(default=50, validator=gt(0))
    max_files: int = field(default=1_000_000, validator=gt(0))
    # A checkout past either of these two is refused. Outside git they count a tenth.
    max_total_mb: int = field(default=8000, validator=gt(0))

"""Where the router keeps its config and state, readable by their owner only."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO


class Home:
    def __init__(self, env: Mapping[str, str]) -> None:
        if named := env.get("ROUTER_HOME"):
            self.state = config = Path(named).expanduser().resolve()
        else:
            import platformdirs

            self.state = platformdirs.user_state_path("router").resolve()
            config = platformdirs.user_config_path("router")
        self.config_file = config / "config.toml"

    def run_folder(self, run_id: str) -> Path:
        return self.state / "runs" / run_id

    def vault(self, checkout: Path) -> Path:
        """The store of one checkout's snapshots."""
        from hashlib import sha256

        return self.state / "vaults" / sha256(os.fsencode(checkout)).hexdigest()[:20]


def make_private_folder(folder: Path) -> Path:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def open_private(path: Path, mode: str = "wb") -> IO[bytes]:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def write_private(path: Path, text: str) -> None:
    with open_private(path) as file:
        file.write(text.encode(errors="replace"))


def remove_tree(folder: Path) -> None:
    """Also removes read-only folders, which package managers leave in a checkout's copy."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        for parent, names, _ in os.walk(folder):
            for child in (Path(parent, name) for name in names):
                if not child.is_symlink():
                    child.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)

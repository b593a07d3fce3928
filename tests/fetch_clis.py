"""Fetches the pinned vendor programs into FOLDER/bin, running none of their install scripts."""

import shutil
import subprocess
import sys
from pathlib import Path

NPM = ("@openai/codex@0.177.4", "@xai-official/grok@1.0.41", "@anthropic-ai/claude-code@2.1.358")
OLD_CODEX = "0.144.4"
UNPACK = "const fs = require('fs'), [, from, to] = process.argv; "
UNPACK += "fs.writeFileSync(to, require('zlib').brotliDecompressSync(fs.readFileSync(from)), {mode: 0o755})"


def fetch(folder):
    stamp, pins = folder / "pins", " ".join([*NPM, OLD_CODEX])
    if stamp.exists() and stamp.read_text() == pins:
        return
    if not shutil.which("npm"):
        print("npm is not on PATH, so the tests that need the vendors' programs will skip")
        return
    shutil.rmtree(folder, ignore_errors=True)
    (programs := folder / "bin").mkdir(parents=True)
    modules = folder / "node_modules"
    options = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock"
    subprocess.run(["npm", "install", *options, "--prefix", folder, *NPM], check=True)
    subprocess.run(
        ["node", "-e", UNPACK, next(modules.glob("@xai-official/*/bin/grok.br")), programs / "grok"], check=True
    )
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--target", folder / "old"
    subprocess.run([*pip, f"openai-codex-cli-bin=={OLD_CODEX}"], check=True)
    (programs / "codex").symlink_to(modules / ".bin/codex")
    (programs / "claude").symlink_to(min(modules.glob("@anthropic-ai/claude-code-*/claude")))
    (programs / f"codex-{OLD_CODEX}").symlink_to(folder / "old/codex_cli_bin/bin/codex")
    stamp.write_text(pins)


if __name__ == "__main__":
    fetch(Path(sys.argv[1]).resolve())

"""The environment of a worker's commands, which a login shell's start-up files must not undo."""

import os
import shlex
from pathlib import Path

from router_core import Turn
from router_engine_codex.home import CodexConfig
from router_engine_codex.settings import CREDENTIALS
from router_engine_codex.stand_ins import commands_path

# Bash reads BASH_ENV after the profiles. Withheld keys are not known here by name, so all new ones go.
_AFTER_PROFILES = """\
for name in $(compgen -e); do
  case $name in {known}) ;; *KEY*|*TOKEN*|*SECRET*|*AUTH*) unset "$name";; esac
done
unset name
export {assignments}
"""


def command_environment(turn: Turn, config: CodexConfig, temp: Path | None) -> tuple[dict[str, str], dict[Path, str]]:
    """Return the variables to set, and the start-up files that they name.

    The keys are blanked, since an `exclude` list would replace the user's own. Commands get the whole PATH back.
    """
    setup = turn.setup
    provider_keys = (config.text("model_providers", name, "env_key") for name in config.names("model_providers"))
    secrets = [*CREDENTIALS, *filter(None, provider_keys)]
    env = dict.fromkeys(setup.variables(secrets), "")
    whole = config.text("shell_environment_policy", "set", "PATH") or setup.env.get("PATH", os.defpath)
    env["PATH"] = commands_path(setup, whole)
    if temp:
        env["TMPDIR"] = str(temp)

    known = {*setup.env, *env, *config.names("shell_environment_policy", "set")}
    restored = env | {"BASH_ENV": setup.env.get("BASH_ENV", "")}
    script = _AFTER_PROFILES.format(
        known="|".join(map(shlex.quote, sorted(known))),
        assignments=shlex.join(f"{name}={value}" for name, value in restored.items()),
    )
    files = {turn.folder / "bash_env": script, turn.folder / ".zshenv": "unsetopt rcs\n"}
    return env | {"BASH_ENV": str(turn.folder / "bash_env"), "ZDOTDIR": str(turn.folder)}, files

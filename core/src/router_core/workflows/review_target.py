"""Works out which existing changes a review is about."""

import re

from router_core.errors import UsageError
from router_core.processes import Completed, run_program
from router_core.runs.sandbox import Confinement
from router_core.values.job import ReviewTarget
from router_core.values.request import Request
from router_core.values.rights import Rights, Sandbox
from router_core.workflows.context import Context
from router_core.workspace.checkout import is_repository
from router_core.workspace.git import Git

_UNCOMMITTED = "the uncommitted changes, staged, unstaged and untracked (see `git status` and `git diff HEAD`)."
_NAMES_HISTORY = re.compile(
    r"\b(?:(?:last|latest|previous|recent) (?:\w+ )?commits?|(?:this|my|the [\w./-]+|current) branch|branch \S*[/-]\w"
    r"|(?:against|since|between) (?:main|master|develop|v?\d)|(?-i:HEAD\b|PR\b)|pull request"
    r"|(?=[a-f]*\d)[0-9a-f]{7,40}\b)"
    r"|(?:最近|上一?次|最后).{0,6}提交|分支",
    re.IGNORECASE,
)


def find_review_target(context: Context, request: Request) -> ReviewTarget:
    """Refs become hashes here, so a bad one is refused before any model is called."""
    if not is_repository(context.checkout):
        raise UsageError(f"a review needs a git repository, and {context.checkout} is in none")
    if request.commit:
        commit = _resolve(context, "--commit", request.commit)
        probe = ("show", "--format=", "--raw", "-m", "--first-parent", commit)
        return ReviewTarget(f"commit {commit} (see `git show -m --first-parent {commit}`).", probe)
    if request.base:
        found = _git(context, "merge-base", "HEAD", _resolve(context, "--base", request.base))
        if not (fork := found.stdout.decode().strip()):
            raise UsageError(f"--base {request.base} shares no history with HEAD")
        return ReviewTarget(f"the changes since {fork} (see `git diff {fork}`).", ("diff", "--shortstat", fork, "--"))
    if _NAMES_HISTORY.search(request.task[:4000]):
        return ReviewTarget(f"the commits or the branch that the request names, or failing that {_UNCOMMITTED}")
    return ReviewTarget(_UNCOMMITTED, ("status", "--porcelain", "--untracked-files=normal"))


def is_empty(context: Context, target: ReviewTarget) -> bool:
    if not target.probe:
        return False
    context.sandboxer.probe()
    found = _git(context, *target.probe, confined=True)
    return not found.exit_code and not found.stdout.strip()


def _resolve(context: Context, option: str, ref: str) -> str:
    found = _git(context, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if found.exit_code:
        raise UsageError(f"{option} {ref} is not a commit, branch or tag in {context.checkout} {found.stderr}".strip())
    return found.stdout.decode().strip()


def _git(context: Context, *arguments: str, confined: bool = False) -> Completed:
    """Comparing files runs the repository's filters, which a worker may have edited: that has to be confined."""
    checkout = context.checkout
    git = Git({**context.environment(), "PATH": context.trusted_env["PATH"]}, checkout)
    argv = [*git.argv, *arguments]
    if confined:
        confinement = Confinement(checkout, checkout, Rights(Sandbox.READ_ONLY), context.home.state, network=False)
        argv = context.sandboxer.wrap(argv, confinement)
    return run_program(argv, env=git.env, cwd=checkout)

"""Opens a named thread that Codex lists, then becomes the `codex exec` that resumes it.

Codex hides the threads that `exec` opens, but a thread stays listed whoever continues it. The app server runs no turn
here, since it cannot be told to ignore the allow rules that let commands out of the sandbox.

Usage: python -m router_engine_codex.visible REQUEST_FILE EXEC_COMMAND...
"""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import sh

from router_core import RouterError


class AppServer:
    def __init__(self, requests: TextIO, replies: TextIO) -> None:
        self._requests, self._replies = requests, replies

    def call(self, method: str, **params: Any) -> Any:
        print(json.dumps({"id": method, "method": method, "params": params}), file=self._requests, flush=True)
        for reply in map(json.loads, self._replies):
            if reply.get("id") == method:
                if "error" in reply:
                    raise RouterError(f"{method}: {reply['error']['message']}")
                return reply["result"]
        raise RouterError(f"the app server ended before it answered {method}")


@contextmanager
def app_server(argv: Sequence[str], env: dict[str, str]) -> Iterator[AppServer]:
    """The server stays in this process group, so that whatever stops the worker stops it too."""
    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    with open(their_input, "rb") as stdin, open(their_output, "wb") as stdout:
        server: Any = sh.Command(argv[0])(
            *argv[1:], _in=stdin, _out=stdout, _err=sys.stderr, _env=env, _bg=True, _bg_exc=False
        )
    with open(our_input, encoding="utf-8") as replies:
        with open(our_output, "w", encoding="utf-8") as requests:
            session = AppServer(requests, replies)
            session.call("initialize", clientInfo={"name": "router", "version": "1"})
            yield session
        replies.read()
    server.process.wait()  # it holds the thread's lock until it has gone


def main(request_file: str, *command: str) -> None:
    request = json.loads(Path(request_file).read_bytes())
    try:
        with app_server(request["server"], dict(os.environ)) as server:
            thread_id = server.call("thread/start", **request["thread"])["thread"]["id"]
            server.call("thread/name/set", threadId=thread_id, name=request["title"])  # this also saves the thread
    except (RouterError, OSError, ValueError) as error:
        sys.exit(f"Error: no visible thread could be opened: {error}")
    os.execv(command[0], [*command, "resume", thread_id, "-"])


if __name__ == "__main__":
    main(*sys.argv[1:])

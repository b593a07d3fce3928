PRAGMA auto_vacuum = 0;
PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE memory (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        ticket INTEGER NOT NULL,  -- the place in the queue; an approved run takes a new one
        created REAL NOT NULL,
        checkout BLOB NOT NULL,
        access TEXT NOT NULL,  -- write, read or none
        title TEXT NOT NULL,
        engine TEXT NOT NULL,
        status TEXT NOT NULL,
        reason TEXT,
        phase TEXT,
        bytes INTEGER NOT NULL DEFAULT 0,
        result TEXT NOT NULL,
        trail TEXT NOT NULL
    );
INSERT INTO "runs" VALUES('r9fcc3mj',1,1.79891792459522151942e+09,X'@STAGE_HEX@2F7265706F','write','Make the change','codex-exec','success',NULL,NULL,23072,'{"id": "r9fcc3mj", "cwd": "@STAGE@/repo", "checkout": "@STAGE@/repo", "engine": "codex-exec", "status": "success", "reason": null, "phase": null, "step": "", "live_tokens": null, "model": "gpt-6.3-astra", "thread_id": "01a2d7dd-27ab-7c22-b704-acff5a55f7ee", "summary": "Changed four files.", "details": "The details.", "notes": [], "next": "router show r9fcc3mj --diff", "changes": [{"path": "README.md", "kind": "deleted", "added": 0, "removed": 1}, {"path": "added", "kind": "added", "added": 1, "removed": 0}, {"path": "kept", "kind": "modified", "added": 1, "removed": 1}, {"path": "local.db", "kind": "modified", "added": null, "removed": null}], "artifacts": ["@STAGE@/repo/README.md", "@STAGE@/repo/added", "@STAGE@/repo/kept", "@STAGE@/repo/local.db"], "raw_output_path": "@STAGE@/state/runs/r9fcc3mj/transcript.jsonl", "checks": [{"command": "echo checked", "status": "passed", "baseline": null, "detail": "", "log": "@STAGE@/state/runs/r9fcc3mj/checks/1/1.log"}], "criteria": [], "findings": [], "sources": [], "candidates": [], "usage": {"input_tokens": 200, "cached_tokens": 80, "output_tokens": 20, "cost_usd": null}, "seconds": 0.36, "reworks": 0, "transcript_bytes": 930, "verdict": null}','{"worker": {"engine": "codex-exec", "tier": "default", "model": "gpt-6.3-astra", "effort": null, "thread_id": "01a2d7dd-27ab-7c22-b704-acff5a55f7ee"}, "first": "8c7deedb0415c6e33934daf3e7d40dc0ecd45352", "last": "342f4f1f896e94321a62fca9cdabb8966d5179bd", "touched": ["README.md", "added", "kept", "local.db"], "checked": "342f4f1f896e94321a62fca9cdabb8966d5179bd", "reviewed": null, "in_turn": false, "litter": ["@STAGE@/repo/.agents", "@STAGE@/repo/.aws", "@STAGE@/repo/.codex"], "delivered": {}, "plan": null, "seconds": 0.3556258259995957}');
CREATE INDEX by_ticket ON runs (ticket);
CREATE INDEX live ON runs (ticket) WHERE status = 'running';
CREATE INDEX by_age ON runs (created, bytes);
COMMIT;

def test_changes_count_lines_of_text_whatever_the_attributes_say(site):
    site.commit({"a.py": "1\n2\n3\n", "gone": "x\n", "image": "\0a", "mode": "m\n", ".gitattributes": "* -diff\n"})
    history = site.history()
    before = history.snapshot()
    site.write({"a.py": "1\nb\nc\n3\n", "tab\tname": "y\ny", "image": "\0b"})
    (site.root / "gone").unlink()
    (site.root / "mode").chmod(0o755)
    changes = history.changes(before, after := history.snapshot())
    lines = history.write_patch(before, after, [c.path for c in changes], site.base / "patch")
    assert [(c.path, c.kind, *lines.get(c.path, (None, None))) for c in changes] == [
        ("a.py", "modified", 2, 1),
        ("gone", "deleted", 0, 1),
        ("image", "modified", None, None),
        ("mode", "modified", 0, 0),
        ("tab\tname", "added", 2, 0),
    ]


def test_git_can_apply_the_patch(site):
    site.commit({"src/a.py": "1\n2\n", "src.txt": "", "swap": "file\n", "run": "x\n", "other": "1\n"})
    history = site.history()
    before = history.snapshot()
    (site.root / "swap").unlink()
    site.write({"src/a.py": "1\n3", "src.txt": "t\n", "swap/in": "folder\n", "新\n文": "x\r\n"})
    (site.root / "run").chmod(0o755)
    (site.root / "link").symlink_to("src")
    expected = site.read()
    site.write({"other": "2\n"})
    after = history.snapshot()
    history.write_patch(
        before, after, {c.path for c in history.changes(before, after)} - {"other"}, site.base / "patch"
    )
    history.restore(after, before, keep_in=site.kept)
    site.git("apply", site.base / "patch")
    assert site.read() == expected


def test_a_patch_names_an_untracked_secret_without_showing_it(site):
    site.commit({".gitignore": ".env\n", "fixture.pem": "public\n"})
    site.write({".env": "KEY=hunter1\n"})
    history = site.history()
    before = history.snapshot()
    paths = {".env": "KEY=hunter2\n", "new.key": "hunter3\n", "fixture.pem": "shown\n"}
    site.write(paths)
    history.write_patch(before, history.snapshot(), paths, site.base / "patch")
    patch = (site.base / "patch").read_text()
    assert "hunter" not in patch
    assert '# ".env" modified' in patch
    assert '# "new.key" added' in patch
    assert "+shown" in patch

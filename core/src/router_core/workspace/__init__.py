"""What happened to a checkout: snapshots, changes and undo."""

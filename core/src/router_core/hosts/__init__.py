"""Lives inside the hosts that a lead runs in: skills, rules and their installation."""

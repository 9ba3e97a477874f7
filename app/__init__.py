"""The `easthaven` command, its reports and the browser table."""

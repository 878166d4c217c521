"""The `aecoc` command."""

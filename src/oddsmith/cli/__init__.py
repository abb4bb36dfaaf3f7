"""The `oddsmith` command. Each command imports what it needs when it runs, so help is instant."""

from oddsmith.cli.app import main

__all__ = ["main"]

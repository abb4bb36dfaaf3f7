"""The `oddsmith` command. Each command imports what it needs when it runs, so help is instant."""

from oddsmith.cli.app import command_line, main

__all__ = ["command_line", "main"]

"""The `oddsmith` command. Start with `app`, which lists the subcommands, each in its own module.

`arguments` and `parsing` define and read the shared options, `models` loads a user's file, and
`console` and `output_files` write the results. Each command imports what it needs only when it
runs, so that help is instant.
"""

from oddsmith.cli.app import command_line, main

__all__ = ["command_line", "main"]

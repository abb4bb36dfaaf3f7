from oddsmith.cli import command_line

if __name__ == "__main__":
    raise SystemExit(command_line())

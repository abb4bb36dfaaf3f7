"""A deterministic engine for tests: `fake_engine.py [FAULT] [MOVE...]`.

It plays the given moves by their ply, and otherwise a move that the position decides. The fault
strikes at the third ply or later of a game, or at the start where its name says so.
"""

import os
import random
import sys
import time

fault, *script = sys.argv[1:] or ["none"]
options, words, is_usi = {"Skill": "0", "Score": "0"}, [], False


def say(text):
    sys.stdout.buffer.write(text if isinstance(text, bytes) else f"{text}\n".encode())
    sys.stdout.buffer.flush()


def legal_move(moves):
    chooser = random.Random(" ".join(words))
    if is_usi:
        from rsshogi.core import parse_usi_position

        return chooser.choice(parse_usi_position(" ".join(words)).legal_moves()).to_usi()
    import chess

    board = chess.Board(" ".join(words[2:8])) if words[1] == "fen" else chess.Board()
    for move in moves:
        board.push_uci(move)
    # Skill is the chance, in percent, of taking what can be taken.
    captures = [*board.generate_legal_captures()] * (chooser.random() < int(options["Skill"]) / 100)
    return chooser.choice(captures or [*board.legal_moves]).uci()


def search():
    moves = words[words.index("moves") + 1 :] if "moves" in words else []
    time.sleep(float(os.environ.get("FAKE_ENGINE_DELAY", 0)))
    if len(moves) >= 2:
        if fault == "crash" or (fault == "crash_if_ahead" and int(options["Score"]) > 0):
            print("out of luck", file=sys.stderr, flush=True)
            os._exit(7)
        if fault == "abort":
            os.abort()
        if fault == "stall":
            time.sleep(600)
        if fault == "slow":
            time.sleep(0.4)
        while fault in ("flood", "endless_line"):
            say((b"info string more\n" if fault == "flood" else b"x") * 50_000)
        if fault == "illegal":
            return "a1a8\x1b"
    usual = f"info depth 1 score cp {options['Score']} nodes 7\r\ninfo string no score cp 9999\n"
    say(os.fsencode(os.environ.get("FAKE_ENGINE_INFO", usual)))
    return script[len(moves)] if len(moves) < len(script) else legal_move(moves)


for line in sys.stdin:
    if log := os.environ.get("FAKE_ENGINE_LOG"):
        with open(log, "a") as file:
            file.write(f"{os.getpid()} {line}")
    command, *rest = line.split()
    if command in ("uci", "usi") and fault != "mute_at_start":
        if fault == "crash_at_start":
            os._exit(1)
        if fault == "cpus":
            os.write(2, f"cpus {sorted(os.sched_getaffinity(0))}\n".encode())
        is_usi = command == "usi"
        say(b"id author \xe9\noption name Skill type spin default 0 min 0 max 100\n")
        say("option name Score type spin default 0 min -999 max 999")
        say("option name Gain type spin default 0.5 min 0.0 max 2.0")
        say(f"option name Book File type string default <empty>\n{command}ok")
    elif command == "isready":
        say("readyok")
    elif command == "setoption":
        options[rest[1]] = rest[-1]
    elif command == "position":
        words = line.split()
    elif command == "go":
        say(f"bestmove {search()}")
    elif command == "quit":
        break

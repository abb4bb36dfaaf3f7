#!/bin/sh
# A UCI engine that crashes in its first search, to show what `oddsmith match` then does.
while read -r command _; do
    case $command in
    uci) echo uciok ;;
    isready) echo readyok ;;
    go) echo "search.cpp:88: assertion failed" >&2 && exit 134 ;;
    quit) exit ;;
    esac
done

#!/usr/bin/env bash
# Runs pytest on an emulated x86-64, from a Debian machine of any kind. It needs qemu-user,
# mmdebstrap and the test extra. QEMU_CPU=Nehalem tries a processor without AVX or fused multiply-add.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${BIN:-.venv/bin}/python root=${ROOT:-$PWD/build/x86_64}

if [ ! -e "$root/ready" ]; then
    mkdir -p "$(dirname "$root")"
    mmdebstrap --quiet --variant=extract --architectures=amd64 --include=python3,libstdc++6,libgomp1 \
        bookworm "$root"
    ln -sf ../lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 "$root/lib64/ld-linux-x86-64.so.2"
    "$python" -m pip install --quiet --target "$root/usr/lib/python3/dist-packages" \
        --only-binary :all: --python-version 3.11 --platform=manylinux{2014,_2_27,_2_28}_x86_64 \
        . hypothesis pandas pydantic pytest
    touch "$root/ready"
fi
# An emulated program cannot start another, which rules out worker processes and one test.
LOKY_MAX_CPU_COUNT=1 PYTHONHOME=$root/usr PYTHONPATH=$PWD/src NUMBA_CACHE_DIR=$root/cache \
    exec qemu-x86_64 -L "$root" "$root/usr/bin/python3.11" -m pytest \
    --deselect tests/compiler/test_obstacles.py::test_ctrl_c_ends_llvm_too "$@"

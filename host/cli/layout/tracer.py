"""Runs a program with a one-time breakpoint at the start of each function, and tells which were hit."""

import ctypes
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Collection
from pathlib import Path

TRACEME, CONT, GETREGS, SETREGS, SETOPTIONS = 0, 7, 12, 13, 0x4200
FOLLOW_THREADS, KILL_ON_EXIT, ALL_THREADS = 1 << 3, 1 << 20, 0x40000000
INSTRUCTION_POINTER, BREAKPOINT = 16, b"\xcc"

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def trace(
    command: list[str], env: dict[str, str], functions: Collection[int], drive: Callable[[int], None] | None
) -> set[int]:
    """`drive` gets the process's id, on another thread, and must make it end."""
    child = subprocess.Popen(
        command,
        env=env,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: ptrace(TRACEME, 0, 0, 0),  # noqa: PLW1509 - one system call, which takes no lock
    )
    os.waitpid(child.pid, 0)
    ptrace(SETOPTIONS, child.pid, 0, FOLLOW_THREADS | KILL_ON_EXIT)
    base = int(Path(f"/proc/{child.pid}/maps").read_text().partition("-")[0], 16)
    memory = os.open(f"/proc/{child.pid}/mem", os.O_RDWR)
    replaced = {base + address: os.pread(memory, 1, base + address) for address in functions}
    for address in replaced:
        os.pwrite(memory, BREAKPOINT, address)
    if drive:
        threading.Thread(target=drive, args=[child.pid], daemon=True).start()

    hit: set[int] = set()
    registers = (ctypes.c_ulong * 27)()
    ptrace(CONT, child.pid, 0, 0)
    while True:
        thread, status = os.waitpid(-1, ALL_THREADS)
        if not os.WIFSTOPPED(status):
            if thread == child.pid:
                return hit
            continue
        reason = os.WSTOPSIG(status)
        ptrace(GETREGS, thread, 0, registers)
        if reason == signal.SIGTRAP and (address := registers[INSTRUCTION_POINTER] - 1) in replaced:
            os.pwrite(memory, replaced[address], address)
            registers[INSTRUCTION_POINTER] = address
            ptrace(SETREGS, thread, 0, registers)
            hit.add(address - base)
        ptrace(CONT, thread, 0, 0 if reason in (signal.SIGTRAP, signal.SIGSTOP) else reason)

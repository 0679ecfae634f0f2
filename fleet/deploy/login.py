"""`fleet login`: have a puppet handed over, and wait for the person to finish."""

import select
import signal
import sys

from fleet import toolchain
from fleet.deploy.client import Remote
from fleet.store.absence import WITH_PERSON


def login(remote: Remote, puppet: str) -> int:
    """The exit code. Leaving without an answer leaves the hand-over open."""
    address = remote.control_address(f"login?puppet={puppet}")
    if not remote.deployment.in_containers:
        for name in ("Xvfb", "x11vnc"):
            toolchain.program(name)
    print(f"Asking for {puppet}. A step under way is completed first.", flush=True)
    print(remote.ask("login", puppet=puppet))
    print(f"Open {address}")
    print("What you type there is not captured. When you are done, press Enter here or Done there.", flush=True)
    left_open = f"{puppet} stays out. `fleet login {puppet}` returns to it, and `fleet resume {puppet}` takes it back."
    try:
        while remote.run.journal.notes.absent.get(puppet) == WITH_PERSON:
            if select.select([sys.stdin], [], [], 1)[0]:
                print(remote.ask("resume", puppet=puppet) if sys.stdin.readline() else left_open)
                return 0
    except KeyboardInterrupt:
        print(f"\n{left_open}")
        return 128 + signal.SIGINT
    paused = " The run stays paused until `fleet resume`." if remote.run.journal.notes.paused else ""
    print(f"{puppet} is back in the run.{paused}")
    return 0

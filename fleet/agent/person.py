"""The profile in an ordinary Firefox on a virtual screen, for a person to use.

Session cookies travel both ways in Firefox's own session file, since nothing can script this browser.
"""

import ctypes
import re
from pathlib import Path

import psutil

from fleet.puppet.children import ChildProcesses, await_end
from fleet.puppet.config import PuppetConfig
from fleet.puppet.firefox import Firefox, drop_sessions, environment
from fleet.puppet.prefs import FOR_A_PERSON, write_prefs
from fleet.toolchain import program

QUIT_S = 30.0
CONTROL_KEY, Q_KEY = 0xFFE3, ord("q")
SESSION_FILES = ("sessionstore.jsonlz4", "sessionstore-backups/recovery.jsonlz4", "fleet-lent.jsonlz4")


class Person:
    def __init__(self, folder: Path, config: PuppetConfig, firefox: Firefox) -> None:
        self._folder, self._config, self._firefox = folder.resolve(), config, firefox
        self._lent = firefox.profile / SESSION_FILES[-1]
        self._children = ChildProcesses(folder, "screen")
        self._window: psutil.Popen | None = None
        self._display: dict[str, str] = {}

    @property
    def has_profile(self) -> bool:
        """Stays true across a restart of the agent."""
        return self._lent.exists()

    @property
    def window_open(self) -> bool:
        return self._children.alive

    def give(self, url: str) -> None:
        """The automated Firefox must be running, and is ended."""
        commands = {name: program(name) for name in ("Xvfb", "x11vnc", "firefox")}
        self._firefox.chrome("writeSession", str(self._lent), url)
        self._firefox.quit()
        profile, settings = self._firefox.profile, self._config.settings
        drop_sessions(profile)
        (profile / SESSION_FILES[0]).write_bytes(self._lent.read_bytes())
        write_prefs(profile, settings, self._config.proxy, FOR_A_PERSON)
        self._display = self._open_screen(commands)
        width, height = settings.window.split("x")
        self._window = self._children.start(
            [commands["firefox"], "--no-remote", "--profile", profile, "--width", width, "--height", height],
            environment(settings) | self._display | {"MOZ_ENABLE_WAYLAND": "0"},
        )

    def take_back(self) -> None:
        if self._window and self.window_open:
            _press_quit(self._display["DISPLAY"])
            await_end(self._window, QUIT_S)
        self._window = None
        self._children.kill()
        if self.has_profile:
            sessions = (self._firefox.profile / name for name in SESSION_FILES)
            next(path for path in sessions if path.exists()).replace(self._firefox.persons_session)
            self._lent.unlink(missing_ok=True)

    def _open_screen(self, commands: dict[str, Path]) -> dict[str, str]:
        log, (host, _, port) = self._children.log, self._config.listen.screen.rpartition(":")
        size = f"{self._config.settings.window}x24"
        self._children.start([commands["Xvfb"], "-displayfd", "1", "-screen", "0", size, "-nolisten", "tcp"])
        display = {"DISPLAY": ":" + self._children.announced(log, re.compile(r"^(\d+)\n", re.MULTILINE).search)[1]}
        password = self._folder / "screen-password"
        password.touch(mode=0o600)
        password.write_text(self._config.token[:8] + "\n")  # RFB has room for no more.
        listen = ("-listen", host, "-rfbport", port, "-rfbportv6", "-1", "-no6", "-passwdfile", f"rm:{password}")
        self._children.start(
            [commands["x11vnc"], *listen, "-forever", "-shared", "-noshm", "-quiet", "-norc", "-noremote"], display
        )
        self._children.announced(log, re.compile(r"^PORT=", re.MULTILINE).search)
        return display


def _press_quit(display: str) -> None:
    """Firefox writes its session out on Ctrl+Q, but not on a signal. x11vnc brings both libraries."""
    x11, xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    if screen := ctypes.c_void_p(x11.XOpenDisplay(display.encode())):
        at_once = ctypes.c_ulong(0)
        xtest.XTestFakeMotionEvent(screen, 0, 200, 200, at_once)  # With no window manager, keys follow the pointer.
        for key, down in ((CONTROL_KEY, 1), (Q_KEY, 1), (Q_KEY, 0), (CONTROL_KEY, 0)):
            xtest.XTestFakeKeyEvent(screen, x11.XKeysymToKeycode(screen, ctypes.c_ulong(key)) & 0xFF, down, at_once)
        x11.XCloseDisplay(screen)

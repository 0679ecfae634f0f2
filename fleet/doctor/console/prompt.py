"""`python prompt.py DIR`: the prompt itself. It runs in the console's environment, and cannot import the fleet."""

import code
import importlib
import json
import os
import rlcompleter
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

from selenium.webdriver import FirefoxOptions, FirefoxService
from selenium.webdriver.common.by import By


def start_driver(folder: Path, config: dict[str, str]) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Of the old libraries that it is known to use.
        wired = importlib.import_module("seleniumwire.webdriver")
    options = FirefoxOptions()
    options.binary_location = config["firefox"]
    width, height = config["window"].split("x")
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    for argument in ("--profile", str(folder / "profile"), "--width", width, "--height", height):
        options.add_argument(argument)
    if not has_screen:
        options.add_argument("--headless")
    wire = {
        "proxy": dict.fromkeys(("http", "https"), f"http://{config['sidecar']}"),
        "ca_cert": str(folder / "ca.crt"),
        "ca_key": str(folder / "ca.key"),
        # In its usual folder it would find, and prefer, an authority left by an earlier use.
        "request_storage_base_dir": str(folder),
        "verify_ssl": True,
        "mitm_ssl_verify_upstream_trusted_ca": str(folder / "sidecar.crt"),
        "disable_encoding": True,
    }
    # In a session of its own, so that Ctrl-C at the prompt does not end the browser.
    service = FirefoxService(config["geckodriver"], popen_kw={"start_new_session": True})
    return wired.Firefox(options=options, service=service, seleniumwire_options=wire)


def main(folder: Path) -> None:
    def leave(number: int, _: object) -> None:
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.SIG_IGN)  # A second signal must not cut the clean-up short.
        sys.exit(128 + number)

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, leave)
    config = json.loads((folder / "config.json").read_bytes())
    driver = start_driver(folder, config)
    try:
        names = {"driver": driver, "By": By, "start_url": config["start_url"]}
        if sys.stdin.isatty():
            import readline

            readline.set_completer(rlcompleter.Completer(names).complete)
            readline.parse_and_bind("tab: complete")
        code.interact(config["banner"], local=names, exitmsg="")
    finally:
        driver.quit()


if __name__ == "__main__":
    main(Path(sys.argv[1]))

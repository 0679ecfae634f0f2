"""`python -m fleet.agent DIR`: run the puppet that DIR/config.json describes."""

import argparse
import signal
import threading
from pathlib import Path

from fleet.agent.agent import Agent
from fleet.agent.server import AgentServer
from fleet.puppet.config import PuppetConfig
from fleet.sites import find_site
from proxy.scrub import Scrubber, log_without_secrets


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fleet.agent", description="Run one puppet.")
    parser.add_argument("folder", type=Path, help="holds config.json, the profile and unfetched reports")
    folder = parser.parse_args().folder
    config, scrubber = PuppetConfig.model_validate_json((folder / "config.json").read_bytes()), Scrubber()
    log_without_secrets(scrubber)

    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    agent = Agent(folder, config, find_site(config.site), scrubber)
    try:
        server = AgentServer(config.listen.agent, agent, config.token)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 3600}, daemon=True).start()
        stop.wait()
        agent.drain(config.drain_s)
    finally:
        agent.close()


if __name__ == "__main__":
    main()

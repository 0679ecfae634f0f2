"""A shop that is not ours: django-oscar behind nginx, with HTTPS and HTTP/2, on an address that containers reach."""

import getpass
import importlib.util
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from ipaddress import ip_network
from pathlib import Path
from string import Template

from cryptography.hazmat.primitives import serialization
from cryptography.x509 import DNSName
from mitmproxy import certs

from fleet.engines import daemon

FILES = Path(__file__).with_name("oscar")
WORDS = ("garden", "winter", "wolves", "harbour", "lantern", "meadow", "copper", "thistle", "violin", "saffron")


class Shop:
    def __init__(self, folder, app_port):
        self.folder, self.nginx = folder, None
        # This machine's own end of Docker's bridge.
        self.address = str(ip_network(daemon.connect().inspect_network("bridge")["IPAM"]["Config"][0]["Subnet"])[1])
        with socket.create_server((self.address, 0)) as free:
            self.port = free.getsockname()[1]
        key, authority = certs.create_ca("A campus", "A campus", 2048)
        site = certs.dummy_cert(key, authority, "shop.test", [DNSName("shop.test")])
        pem = serialization.Encoding.PEM
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (folder / "site.pem").write_bytes(site.to_pem() + secret)
        (folder / "authority.pem").write_bytes(authority.public_bytes(pem))
        static = Path(importlib.util.find_spec("oscar").origin).with_name("static")
        config = self.filled("nginx.conf", user=getpass.getuser(), static=static, app_port=app_port)
        (folder / "nginx.conf").write_text(config)

    def filled(self, name, **values):
        known = {"folder": self.folder, "address": self.address, "port": self.port}
        return Template((FILES / name).read_text()).safe_substitute(known | values)

    def open(self):
        command = ["nginx", "-e", self.folder / "error.log", "-c", self.folder / "nginx.conf"]
        self.nginx = subprocess.Popen(command, env={"PATH": f"{os.environ['PATH']}:/usr/sbin"})
        for _ in range(300):
            with socket.socket() as visitor:
                if not visitor.connect_ex((self.address, self.port)):
                    return
            time.sleep(0.1)
        raise AssertionError((self.folder / "error.log").read_text())

    def close(self):
        if self.nginx:
            self.nginx.terminate()
            self.nginx.wait()

    def reload(self):
        self.nginx.send_signal(signal.SIGHUP)

    def log(self):
        return [json.loads(line) for line in (self.folder / "access.log").read_text().splitlines()]

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.folder / "shop.db")) as database:
            return database.execute(query, values).fetchall()


@contextmanager
def oscar_shop(folder):
    folder.mkdir()
    env = os.environ | {"SHOP_FOLDER": str(folder), "DJANGO_SETTINGS_MODULE": "shop_settings", "PYTHONPATH": str(FILES)}
    subprocess.run([sys.executable, FILES / "shop_stock.py", *WORDS], env=env, check=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", f"--bind=fd://{listener.fileno()}", "--timeout=0"]
        command += ["--log-level=warning", "django.core.wsgi:get_wsgi_application()"]
        shop = Shop(folder, listener.getsockname()[1])
        with subprocess.Popen(command, env=env, pass_fds=[listener.fileno()]) as app:
            try:
                shop.open()
                yield shop
            finally:
                shop.close()
                app.terminate()

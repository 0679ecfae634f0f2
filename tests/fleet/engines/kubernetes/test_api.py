import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import trustme
import urllib3

from fleet.engines.kubernetes.api import Api
from fleet.engines.kubernetes.settings import Cluster


class Version(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"gitVersion": "v1.20.0"}')


def test_an_older_clusters_authority_is_accepted_and_a_strangers_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(urllib3.util.ssl_, "sys", SimpleNamespace(version_info=(3, 13, 0)))  # It is strict from then.
    authority, pair = tmp_path / "ca.pem", tmp_path / "pair.pem"
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subprocess.run([*new, "-subj", "/CN=old", "-keyout", tmp_path / "ca.key", "-out", authority], check=True)
    issued = ["-CA", authority, "-CAkey", tmp_path / "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*new, *issued, "-subj", "/CN=api", "-keyout", pair, "-out", pair], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pair)
    with HTTPServer(("127.0.0.1", 0), Version) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"https://127.0.0.1:{server.server_port}"
        config = {
            "clusters": [{"name": "c", "cluster": {"server": address, "certificate-authority": str(authority)}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "current-context": "c",
        }
        (tmp_path / "config").write_text(json.dumps(config))
        cluster = Cluster(run_id="a", live=False, kubeconfig=str(tmp_path / "config"))
        with pytest.raises(urllib3.exceptions.SSLError, match="key usage"):
            urllib3.PoolManager(ca_certs=authority).request("GET", address, retries=False)
        assert Api(cluster).version() == "v1.20.0"
        trustme.CA().cert_pem.write_to_path(authority)
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            Api(cluster).version()
        server.shutdown()

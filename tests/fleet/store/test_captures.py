import io
import random

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from fleet.base.task import Task
from fleet.store.captures import Record, pack, read_warc, unpack, write_capture
from fleet.wire.link import Report, Sent


def record(puppet, body):
    traffic = io.BytesIO()
    writer = WARCWriter(traffic, gzip=False, warc_version="1.1")
    http = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
    names = {"Fleet-Puppet": puppet, "Fleet-Step": "s"}
    for url in ("https://shop.example/", "https://shop.example/more"):
        options = {"http_headers": http, "warc_headers_dict": names}
        writer.write_record(writer.create_warc_record(url, "response", io.BytesIO(body), len(body), **options))
    report = Report((body, b"WARC/1.1\r\n\r\n"), b"\xff\xd8", {"note": "é"}, "timeout")
    sent = (Sent("key", "GET", "https://shop.example/", 1.5, 2.5, 200),)
    return Record(Task(puppet, "search", {"query": "q"}, "search"), True, report, sent, traffic.getvalue())


def test_all_comes_back_and_sibling_pages_are_stored_about_once(tmp_path):
    page = random.Random(1).randbytes(1_500_000)
    records = [record(f"p{n}", b"%d" % n + page) for n in range(5)]

    capture = write_capture(tmp_path, "c/s.warc.zst", b"".join(pack("s", records, simulated=True)), 10, ["s"])

    assert list(unpack(read_warc(tmp_path / capture.path)).values()) == records
    assert capture.bytes < 1.1 * len(page)

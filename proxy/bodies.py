"""Undoes content encodings without ever holding much more than the limit. mitmproxy's own decoder has none."""

import zlib

import brotli
import zstandard

BODY_LIMIT = 32 * 2**20
# A dozen bytes of Brotli can stand for 16 MiB, and before version 1.2 the library cannot bound its output.
BROTLI_BITE = 32


class TooLarge(Exception):
    pass


class Undecodable(Exception):
    pass


def decode(body: bytes, content_encoding: str, *, partly: bool = False) -> bytes:
    """An encoding that stops before its end is undecodable, unless it is wanted `partly`."""
    for encoding in reversed(content_encoding.lower().replace(",", " ").split()):
        try:
            body, whole = _decode_once(body, encoding) if body else (body, True)
        except (zlib.error, brotli.error, zstandard.ZstdError) as error:
            raise Undecodable(encoding) from error
        if len(body) > BODY_LIMIT:
            raise TooLarge
        if not (whole or partly):
            raise Undecodable(encoding)
    return body


def _decode_once(body: bytes, encoding: str) -> tuple[bytes, bool]:
    match encoding:
        case "identity":
            return body, True
        case "gzip" | "x-gzip":
            return _inflate(body, zlib.MAX_WBITS | 32)
        case "deflate":
            try:
                return _inflate(body, zlib.MAX_WBITS | 32)
            except zlib.error:
                return _inflate(body, -zlib.MAX_WBITS)  # Some servers leave out the zlib wrapper.
        case "zstd":
            data = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(BODY_LIMIT + 1)
            return data, len(data) <= BODY_LIMIT and _last_frame_ends(body)
        case "br":
            decoder, plain = brotli.Decompressor(), bytearray()
            for start in range(0, len(body), BROTLI_BITE):
                plain += decoder.process(body[start : start + BROTLI_BITE])
                if len(plain) > BODY_LIMIT:
                    raise TooLarge
            return bytes(plain), decoder.is_finished()
    raise Undecodable(encoding)


def _inflate(body: bytes, window: int) -> tuple[bytes, bool]:
    decoder = zlib.decompressobj(window)
    return decoder.decompress(body, BODY_LIMIT + 1), decoder.eof


def _last_frame_ends(body: bytes) -> bool:
    """The reader that can be bounded does not tell, and this one cannot be bounded."""
    while body:
        decoder = zstandard.ZstdDecompressor().decompressobj()
        decoder.decompress(body)
        if not decoder.eof:
            return False
        body = decoder.unused_data
    return True

"""A proxy on loopback that speaks HTTP and SOCKS 5. Whatever it is asked for, it leads to `url`."""

import base64
import contextlib
import re
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class _Visit(socketserver.BaseRequestHandler):
    def handle(self):
        near = self.request
        with contextlib.suppress(OSError):
            first = near.recv(2**16)
            onward = self._socks() if first.startswith(b"\5") else self._http(first)
            if onward is None:
                return
            with socket.create_connection(self.server.target) as far:
                far.sendall(_onward(onward))
                while data := (ready := select.select([near, far], [], [])[0][0]).recv(2**16):
                    (far if ready is near else near).sendall(_onward(data))

    def _socks(self):
        self.request.sendall(b"\5\0")
        wanted = self.request.recv(300)
        self.server.asked.append(wanted[5 : 5 + wanted[4]].decode())
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        return b""

    def _http(self, head):
        self.server.asked.append(re.match(rb"\w+ (?:http://)?([\w.]+)", head)[1].decode())
        if self.server.login and base64.b64encode(self.server.login.encode()) not in head:
            self.request.sendall(b"HTTP/1.1 407 Log in\r\ncontent-length: 0\r\n\r\n")
            return None
        if head.startswith(b"CONNECT"):
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            return b""
        return head


def _onward(data):
    return re.sub(rb"^([A-Z]+) http://[^/]+", rb"\1 ", data)


@contextlib.contextmanager
def proxying(url, login=None):
    """Yields the server, with its `address` and the hosts that it was `asked` for."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Visit) as server:
        server.daemon_threads = True
        server.target = urlsplit(url).hostname, urlsplit(url).port
        server.login, server.asked = login, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

"""A container's health check. It imports nothing of the kit, so that it starts at once."""

import socket
import sys

CONTAINER_PORT = 8700

if __name__ == "__main__":
    with socket.create_connection(("127.0.0.1", CONTAINER_PORT)) as connection:
        connection.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        sys.exit(b" 200 " not in connection.recv(64))

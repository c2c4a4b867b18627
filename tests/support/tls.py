import contextlib
import socket
import ssl
import threading


def handshake(secret, trusted, host, folder):
    """Serve a TLS Secret's data, and connect as a strict client that expects `host`. Returns the TLS version."""
    (folder / "pair.pem").write_bytes(secret["tls.crt"] + secret["tls.key"])
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(folder / "pair.pem")
    client = ssl.create_default_context(cadata=trusted.decode())
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    near, far = socket.socketpair()
    near.settimeout(10)

    def serve():
        with contextlib.suppress(OSError), server.wrap_socket(far, server_side=True) as connection:
            connection.recv(1)

    threading.Thread(target=serve, daemon=True).start()
    with client.wrap_socket(near, server_hostname=host) as connection:
        return connection.version()

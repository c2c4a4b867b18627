"""Gathers all that the running product writes or shows, and looks for planted values in it."""

import base64
import html
import re
import subprocess
import threading
import uuid
import zlib
from contextlib import contextmanager, suppress
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psycopg
import redis
from cryptography.fernet import Fernet
from psycopg import sql

from controlplane.backups import archive
from controlplane.local.datadir import DataDir
from controlplane.local.programs import POSTGRES

HEX = re.compile(r"\\x((?:[0-9a-f]{2})+)")
BASE64 = re.compile(r"[A-Za-z0-9+/_-]{24,}")
SEALED = re.compile(r"gAAAAA[\w=-]+")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def spellings(value):
    """As it is, in hex as Postgres prints bytes, and within base64 at each of the three alignments."""
    return [value, value.encode().hex(), *(encoded("x" * shift + value)[4:-4] for shift in range(3))]


def unpacked(text):
    """The text, and all that is compressed within its hex and its base64."""
    blobs = [bytes.fromhex(digits) for digits in HEX.findall(text)]
    blobs += [base64.urlsafe_b64decode(run + "A" * (-len(run) % 4)) for run in BASE64.findall(text)]
    parts = [text]
    for blob in blobs:
        with suppress(zlib.error):
            parts.append(zlib.decompressobj(wbits=47).decompress(blob).decode("latin-1"))  # zlib or gzip
    return "\n".join(parts)


def opened(text, key):
    """As Postgres would print it, had nothing been sealed."""
    return SEALED.sub(lambda token: f"\\x{Fernet(key).decrypt(token[0]).hex()}", text)


def leaks(planted, places):
    searched = {place: unpacked(text) for place, text in places.items()}
    return [
        (name, place)
        for name, value in planted.items()
        for place, text in searched.items()
        if any(spelling in text for spelling in spellings(value))
    ]


@contextmanager
def monitoring(url):
    commands, end = [], uuid.uuid4().hex
    with redis.Redis.from_url(url, socket_timeout=None) as client, client.monitor() as monitor:

        def listen():
            while end not in (command := monitor.next_command()["command"]):
                commands.append(command)

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        try:
            yield commands
        finally:
            client.echo(end)
            listener.join(30)


def tables(url):
    with psycopg.connect(url) as database:
        names = [name for (name,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        rows = sql.SQL("SELECT each::text FROM {} each")
        return {name: str(database.execute(rows.format(sql.Identifier(name))).fetchall()) for name in names}


def restored(backup):
    """All that a backup holds, with its dump as SQL."""
    with archive.opened(backup) as (contents, dump):
        script = subprocess.run([POSTGRES.path("pg_restore"), "--file=-", dump], capture_output=True, check=True)
    return f"{vars(contents)}\n{script.stdout.decode()}"


def pages(product):
    """Every page that links lead to, the admin's included. Of those that differ only in a number, the first few."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    login = f"{product.url}/accounts/login/"
    csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.open(login).read().decode())[1]
    form = {"csrfmiddlewaretoken": csrf, "login": product.username, "password": product.password}
    browser.open(login, urlencode(form).encode())
    seen, waiting, shapes = {}, ["/", "/admin/"], []
    while waiting:
        path = waiting.pop()
        shape = re.sub(r"/\d+/", "/N/", path)
        if path in seen or path.startswith(("/static/", "/api/")) or shapes.count(shape) >= 3:
            continue
        shapes.append(shape)
        seen[path] = browser.open(product.url + path).read().decode()
        waiting += map(html.unescape, re.findall(r'href="(/[^"?#]*)', seen[path]))
    bearer = {"Authorization": f"Bearer {DataDir(product.data_dir).secrets().metrics_token}"}
    metrics = Request(f"{product.url}/metrics", headers=bearer)
    return seen | {"/metrics": browser.open(metrics).read().decode()}

"""Requests, commands, mail and output: recorded, and never performed."""

from __future__ import annotations

import io
import json
import os
import sys
from types import SimpleNamespace

from . import clock, files, observe, trace
from .observe import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

# What has no stand-in ends the case. These hold even where the kernel confines nothing.
FORBIDDEN = frozenset(
    "socket.bind socket.connect socket.getaddrinfo socket.gethostbyname socket.sendto subprocess.Popen os.exec "
    "os.fork os.forkpty os.kill os.killpg os.posix_spawn os.chmod os.chown os.link os.symlink os.truncate os.utime "
    "os.mkdir os.remove os.rename os.rmdir".split()
)
WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# Each client adds these by itself.
OWN_HEADERS = ("user-agent", "accept-encoding", "connection", "content-length", "host")


class Console(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.name, self.pending = name, ""

    def write(self, text: str) -> int:
        *lines, self.pending = (self.pending + text).split("\n")
        for line in lines:
            record(self.name, line)
        return len(text)

    def flush(self) -> None:
        if self.pending:
            self.write("\n")


def audit(event: str, args: tuple[Any, ...]) -> None:
    opens_to_write = event == "open" and args[2] & WRITES and args[0] != os.devnull
    is_database = event == "sqlite3.connect" and args[0] != ":memory:"
    if event in FORBIDDEN or opens_to_write or is_database or (event == "os.scandir" and not is_library(args[0])):
        trace.block(f"it uses {event}, which a probe may not")


def is_library(path: object) -> bool:
    return str(path).startswith(tuple(sys.path))


def request(method: str, url: object, headers: Mapping[str, str], body: object) -> tuple[int, bytes]:
    """Records a request, and gives the status and body of its answer."""
    address, _, query = str(url).partition("?")
    body = body.decode(errors="replace") if isinstance(body, bytes) else body
    if isinstance(body, str) and body.startswith(("{", "[")):
        body = json.loads(body)
    own = {name.lower(): value for name, value in headers.items() if name.lower() not in OWN_HEADERS}
    terms = query.split("&") if query else []
    record("request", {"method": method, "url": address, "query": terms, "headers": own, "body": body or None})
    return trace.setting.get("status", 200), json.dumps(trace.setting.get("response", {}), default=vars).encode()


def fake_urllib(module: Any) -> None:
    def answer(_: object, sent: Any) -> object:
        status, body = request(sent.get_method(), sent.full_url, dict(sent.header_items()), sent.data)
        response = module.addinfourl(io.BytesIO(body), module.email.message_from_string(""), sent.full_url, status)
        response.msg = ""
        return response

    module.HTTPHandler.http_open = module.HTTPSHandler.https_open = answer
    module.HTTPSHandler.__init__ = lambda *_, **__: None


def fake_requests(module: Any) -> None:
    def answer(_: object, sent: Any, **__: object) -> object:
        response = module.Response()
        response.status_code, body = request(sent.method, sent.url, sent.headers, sent.body)
        response.raw, response.url, response.request = io.BytesIO(body), sent.url, sent
        return response

    module.adapters.HTTPAdapter.send = answer


def fake_httpx(module: Any) -> None:
    def answer(_: object, sent: Any) -> object:
        status, body = request(sent.method, sent.url, sent.headers, sent.read())
        return module.Response(status, content=body)

    async def answer_later(transport: object, sent: Any) -> object:
        return answer(transport, sent)

    module.HTTPTransport.handle_request, module.AsyncHTTPTransport.handle_async_request = answer, answer_later


def fake_subprocess(module: Any) -> None:
    def start(self: Any, args: object, *_: object, **options: object) -> None:
        record("subprocess", args)
        is_text = any(options.get(name) for name in ("text", "encoding", "universal_newlines"))
        self.args, self.returncode, self.pid, self.stdin = args, 0, 0, None
        self.stdout, self.stderr = (io.StringIO(), io.StringIO()) if is_text else (io.BytesIO(), io.BytesIO())

    module.Popen.__init__ = start
    module.Popen.communicate = lambda self, *_, **__: (self.stdout.read(), self.stderr.read())
    module.Popen.poll = module.Popen.wait = lambda *_, **__: 0


def fake_smtplib(module: Any) -> None:
    for name in ("__init__", "__exit__", "connect", "ehlo", "ehlo_or_helo_if_needed", "starttls", "login", "quit"):
        setattr(module.SMTP, name, lambda *_, **__: None)
    module.SMTP_SSL.__init__ = module.SMTP.__init__
    module.SMTP.sendmail = lambda _, sender, to, message, *__: record("sendmail", sender, to, message)


def fake_shutil(module: Any) -> None:
    module.rmtree = lambda path, *_, **__: files.remove(files.absolute(path))


def fake_own_version(module: Any) -> None:
    """A package may ask for its own installed version as it loads, and the world's copy is installed nowhere."""

    def answering(real: Callable[..., object], answer: object) -> Callable[..., object]:
        return lambda name: answer if str(name).replace("-", "_").lower() in observe.own_modules else real(name)

    for name, answer in (("version", "0.0.0"), ("get_distribution", SimpleNamespace(version="0.0.0"))):
        if hasattr(module, name):
            setattr(module, name, answering(getattr(module, name), answer))


# Applied to a module once it is imported, so that none is loaded only to be changed.
ON_IMPORT: dict[str, Callable[[Any], None]] = {
    "asyncio": clock.pin_asyncio,
    "datetime": clock.pin_datetime,
    "random": clock.pin_random,
    "threading": lambda module: module.settrace(trace.on_call),
    "httpx": fake_httpx,
    "importlib.metadata": fake_own_version,
    "pkg_resources": fake_own_version,
    "requests": fake_requests,
    "shutil": fake_shutil,
    "smtplib": fake_smtplib,
    "subprocess": fake_subprocess,
    "urllib.request": fake_urllib,
}


def system(command: str) -> int:
    record("subprocess", command)
    return 0


def install() -> None:
    clock.install()
    files.install(sys.path)
    vars(os)["system"] = system
    sys.addaudithook(audit)


def reset(seed: int) -> None:
    clock.reset(seed)
    files.changed.clear()
    variables = trace.setting.get("env")
    given = {str(name): str(value) for name, value in variables.items()} if isinstance(variables, dict) else {}
    vars(os)["environ"] = {"TZ": "UTC", "HOME": "/home/user", **given}
    vars(sys).update(stdin=io.StringIO(), stdout=Console("console.out"), stderr=Console("console.error"))

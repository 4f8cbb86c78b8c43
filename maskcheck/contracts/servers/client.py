"""HTTP to one address. What stands in the way of a check is `CannotCheck`, and names its cause."""

import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

import httpx2

from maskcheck.contracts.servers.reply import Failure, Refusal, Reply, quoted, read_answer
from maskcheck.errors import CannotCheck

_MOST_BYTES = 16 * 2**20
"""The longest right answer has about 2 MB."""
_LONGEST_CHANCE_MATCH = 11
"""A key as short as "token" is a part of right answers too, which must stay as they are."""
_NOT_ITS_FAULT: Mapping[int, str] = {
    HTTPStatus.UNAUTHORIZED: "put its key in a variable, and name that with --api-key-env",
    HTTPStatus.PAYMENT_REQUIRED: "a check needs a server of your own",
    HTTPStatus.FORBIDDEN: "name a variable that holds a key for it with --api-key-env",
    HTTPStatus.PROXY_AUTHENTICATION_REQUIRED: "give the server's own address",
    HTTPStatus.REQUEST_TIMEOUT: "it timed out, so try again when it is less busy",
    HTTPStatus.TOO_MANY_REQUESTS: "a check sends hundreds of requests, so lift the rate limit",
    HTTPStatus.SERVICE_UNAVAILABLE: "try again when it has loaded the model, and is less busy",
    HTTPStatus.GATEWAY_TIMEOUT: "a gateway timed out, so give the server's own address",
}


class Unreachable(CannotCheck):
    """Nothing takes a connection at the address."""


def checked_address(given: str) -> str:
    """The address without a last slash. No error repeats it, since it may hold a secret."""
    try:
        url = httpx2.URL(given if "://" in given else f"http://{given}")
    except httpx2.InvalidURL:
        raise CannotCheck("the server's address is not a valid URL") from None
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise CannotCheck("give the server's address as http://HOST:PORT or https://HOST")
    if url.userinfo or url.query or url.fragment:
        raise CannotCheck("the server's address may have no user, password, query or fragment")
    # Users paste the address of an endpoint, too.
    return re.sub(r"(/chat)?/completions$", "", str(url).rstrip("/"))


def key_in(variable: str) -> str:
    # Someone may give the key itself in place of its name, so no error repeats what was given.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable) or variable not in os.environ:
        raise CannotCheck("--api-key-env takes the name of an environment variable that is set")
    key = os.environ[variable].strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise CannotCheck(f"{variable} must hold a key: one word of printable ASCII")
    return key


class Client:
    def __init__(self, timeout: float, key: str = "") -> None:
        self._timeout, self._key = timeout, key
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=timeout,
            # Only the given address is contacted: no redirect, and no proxy from the environment.
            follow_redirects=False,
            trust_env=False,
            # A server may close an idle connection as it is used again, which looks like a fault.
            limits=httpx2.Limits(max_keepalive_connections=0),
        )

    def close(self) -> None:
        self._http.close()

    def models(self, base: str) -> list[str] | None:
        """The names of the models. None if there is no list of them under `base`."""
        try:
            status, text = self._fetch("GET", f"{base}/models", None)
            if status != HTTPStatus.OK:
                return None
            return [str(model["id"]) for model in json.loads(text)["data"] or []]
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, RecursionError):
            return None

    def post(self, url: str, body: Mapping[str, Any]) -> Reply:
        try:
            status, text = self._fetch("POST", url, body)
            if 400 <= status < 500 or status == HTTPStatus.NOT_IMPLEMENTED:
                return Refusal(status, self.without_key(text))
            if status != HTTPStatus.OK:
                words = quoted(self.without_key(text))
                return Failure(f"The server answered HTTP {status}: {words}.")
            reply = self._read(text, streamed=bool(body.get("stream")))
        except httpx2.HTTPError:
            sentence = "The server broke off the connection before its answer was whole."
            return Failure(sentence, broke_off=True)
        if isinstance(reply, Failure) and body.get("stream"):
            # A stream's status is sent first, so its refusal may come as an event with an error.
            unstreamed = {k: v for k, v in body.items() if k not in ("stream", "stream_options")}
            if isinstance(refusal := self.post(url, unstreamed), Refusal):
                return refusal
        return reply

    def _read(self, text: str, *, streamed: bool) -> Reply:
        if len(self._key) > _LONGEST_CHANCE_MATCH:
            text = self.without_key(text)
        try:
            events = _events(text) if streamed else [text]
            return read_answer(map(json.loads, events), streamed=streamed)
        except (ValueError, RecursionError) as error:
            cause = self.without_key(str(error))
            return Failure(f"The answer is not in the API's format: {cause}.")

    def _fetch(self, method: str, url: str, body: Mapping[str, Any] | None) -> tuple[int, str]:
        deadline, content = time.monotonic() + self._timeout, bytearray()
        try:
            with self._http.stream(method, url, json=body) as response:
                self._raise_if_not_its_fault(url, response.status_code)
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("the answer goes on")
                    if len(content) > _MOST_BYTES:
                        raise CannotCheck(f"{url} answered with over {_MOST_BYTES // 2**20} MiB")
        except httpx2.TimeoutException:
            raise CannotCheck(
                f"{url} timed out: no whole answer in {self._timeout:g} s; "
                "if it is only slow, raise --timeout"
            ) from None
        except httpx2.ConnectError as error:
            raise Unreachable(f"cannot connect to {url}: {error}") from None
        return response.status_code, content.decode(errors="replace")

    def _raise_if_not_its_fault(self, url: str, status: int) -> None:
        if 300 <= status < 400:
            raise CannotCheck(
                f"{url} answered HTTP {status}, a redirect, and only the given address is "
                "contacted; give the server's own address"
            )
        if status in _NOT_ITS_FAULT:
            advice = _NOT_ITS_FAULT[status]
            if self._key and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                advice = "it does not accept the key"
            raise CannotCheck(f"{url} answered HTTP {status} {HTTPStatus(status).phrase}: {advice}")

    def without_key(self, text: str) -> str:
        """A server may repeat the key, as it is or with JSON's escapes."""
        if not self._key:
            return text
        spellings = (rf"(?:\\?{re.escape(c)}|\\u(?i:{ord(c):04x}))" for c in self._key)
        return re.sub("".join(spellings), "[key]", text)


def _events(stream: str) -> Iterator[str]:
    headers = {"Content-Type": "text/event-stream"}
    response = httpx2.Response(200, headers=headers, text=stream, request=httpx2.Request("GET", ""))
    events = httpx2.EventSource(response)
    return (event.data for event in events if event.data not in ("[DONE]", ""))

"""A client's exception in a few words. Its own text may be a page long, and may hold secrets."""

import re

_STATUS = re.compile(
    r"(?:status code: |HTTP Error |error '|^)([45]\d\d):? ?([A-Z][A-Za-z ]*[a-z])?"
)
_CODE = re.compile(r"<Code>(\w+)</Code>")
_ACCESS = "check the credentials or, for a public bucket, set the option skip_signature=true"
#: The first that the text has stands for it.
_KNOWN = {
    "incorrectly configured region": "the bucket is in another region: set AWS_REGION",
    "/latest/api/token": f"no credentials were found: {_ACCESS}",
    "Error performing token request": f"no credentials were found: {_ACCESS}",
    "TimedOut": "the server stopped answering: run again, or raise the option read_timeout",
    "ConnectionRefused": "the server refused the connection: check the address",
    "dns error": "the server's name is not known: check the address",
    "InvalidCertificate": "the certificate is not trusted: set the option root_certificate",
    **dict.fromkeys(
        [
            "ConnectionReset",
            "IncompleteBody",
            "IncompleteMessage",
            "IncompleteRead",
            "response body",
        ],
        "the connection broke off: run again",
    ),
}
_MOST_CHARACTERS = 300


def is_denied(error: Exception) -> bool:
    status = _STATUS.search(str(error))
    return isinstance(error, PermissionError) or bool(status and status[1] in ("401", "403"))


def cause(text: str, is_bucket: bool) -> str:
    """`text` has no secrets."""
    if status := _STATUS.search(text):
        code = _CODE.search(text)
        words = f"the server answered {status[1]} {status[2] or ''}".rstrip()
        words += f" ({code[1]})" if code else ""
        if status[1] in ("401", "403"):
            return f"{words}: {_ACCESS if is_bucket else 'check the credentials'}"
        return f"{words}: run again later" if status[1] >= "429" else words
    known = (words for mark, words in _KNOWN.items() if mark in text)
    return next(known, text.strip().partition("\n")[0][:_MOST_CHARACTERS])

"""Finding secrets that were typed into a spec by mistake, so that nothing prints them.

A secret is known by what stands before it: a key such as `password`, the user of a URL, or a word
of a switch's configuration. In doubt, text is masked.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import product

MASK = "***"

Span = tuple[int, int]

_SECRET_WORDS = {"pass", "passwd", "pw", "pwd", "psk", "token", "apikey", "passkey", "authkey"}
_LONG_WORDS = ("password", "passphrase", "credentials")
_SHORT_WORDS = ("secret", "token")

_KEY = r"""(?<![\w.-])["']?(?P<key>[\w.-]{1,64}+)["']?[ \t]{0,8}[:=\uff1a][ \t\xa0]*"""
_SOURCE = r"""["']?(env["']?: *["']?[A-Za-z_]\w*|file["']?: *["']?~?/[^\s,}]*)["']?"""
_LOGIN = rf"""\{{ *user: *["']?[\w@!.\\-]+["']?, *password: *\{{ *{_SOURCE} *\}} *\}}"""
_NO_VALUE = (
    rf"[\"']?\$\{{(env|file):[^}}]*\}}|\{{ *{_SOURCE} *\}}|[|>{{\[][+-]? *$|(null|\{{\}}),? *$"
    rf"|{_LOGIN}"
)
_VALUE = r""""(\\.|[^"\\])*"?[^\s,}]*|'[^']*'?[^\s,}]*|\{[^}]*\}?|\[[^\]]*\]?"""
_PLAIN_VALUE = r""".+?(?=, *["']?[\w.-]+["']?:|[ }\]]{0,32}$| {0,32}\} *,)"""
# A number after a keyword gives the encryption type, or the key's index.
_WORD = r"""(?P<secret>"[^"\\]*"|'[^']*'|(?:[^\s\\"]|\\(?!n))+)"""
_ALGORITHM = r"(?:(?:\d{1,3}a?|md5|sha\d*|aes\d*|3?des|encrypted|clear) +){0,3}"
_IN_TEXT = (
    r"://[^\s/:@]*:(?P<secret>(?!\d+/)\S+)@(?!sha256:)",
    r"https?://(?P<secret>[^\s/:@]+)@",
    r"(?<![\w./:-])[\w.-]+:(?P<secret>[^\s/]+)@(?!sha256:)(?=[\w\[])",
    r"[?&][\w-]{0,32}(token|sig|signature|key|credential)=(?P<secret>[^\s&\"']+)",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<secret>.+)",
    r"(?<![\w.-])(--)?([\w-]{0,32}-)?(password|passphrase|secret|passkey|key|key-string)"
    rf" +{_ALGORITHM}{_WORD}",
    rf"--[\w-]{{0,32}}token +{_WORD}",
    rf"(snmp-server community|readonly-community(-v6)?|version [12]c?) +{_WORD}",
    rf"\b(auth|priv|encrypt)[ -](md5|sha\d*|aes\d*|3?des) +{_WORD}",
)
# It is searched for in folded text, since a pattern that ignores case is ten times as slow.
_CUE = r"pass|pw|psk|secret|token|key\b|credential|community|@|\?\w|auth|priv|snmp"


def masked(text: str) -> str:
    """The text with every secret replaced."""
    lines = text.split("\n")
    return "\n".join(map(with_masks, lines, secret_spans(lines)))


def may_hold_secrets(text: str) -> bool:
    """A quick test for generated files, whose keys are never misspelt."""
    return bool(_pattern(_CUE).search(text.casefold()))


def with_masks(line: str, spans: Sequence[Span]) -> str:
    for start, end in reversed(spans):
        line = line[:start] + MASK + line[end:]
    return line


def secret_spans(lines: Iterable[str]) -> Iterator[list[Span]]:
    """Where each line holds secrets. All that is indented under a secret's key is a part of it."""
    block: tuple[int, str] | None = None
    after_option = False
    lone_option = _pattern(r" *- --([\w-]{1,64})")  # in a command's list of words
    leading_key = _pattern(rf"[ \t-]*{_KEY}")
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if block and line.strip() and indent <= block[0] and not line.startswith("- ", indent):
            block = None
        if after_option:
            after_option = False
            yield [(len(line) - len(line.lstrip(" -")), len(line))]
            continue
        option = lone_option.fullmatch(line)
        after_option = bool(option and is_secret_key(option[1]))
        if block:
            yield _spans_in_block(line, indent, block[1])
            continue
        first = leading_key.match(line)
        if first and is_secret_key(first["key"]):
            block = (
                first.start("key") - line.endswith(('"', "'"), 0, first.start("key")),
                first["key"],
            )
        yield list(_spans_in_line(line))


@lru_cache(maxsize=8192)  # the files of similar devices share most of their lines
def _spans_in_line(line: str) -> tuple[Span, ...]:
    return tuple(merged_spans([*_after_keys(line), *_in_text(line)]))


def secret_cells(above: Iterable[str], row: str) -> list[Span]:
    """A CSV row's cells under a heading such as "BMC Password", which shipping lists have."""
    spans = []
    for header, separator in product(above, ",;\t"):
        cell = re.compile(rf'(?:^|(?<={separator}))(?: *"(?:[^"]|"")*")?[^{separator}]*')
        headings = ["_".join(re.findall(r"\w+", found[0])) for found in cell.finditer(header)]
        if len(headings) > 1 and any(map(is_secret_key, headings)):
            columns = zip(headings, cell.finditer(row), strict=False)
            spans += [at.span() for name, at in columns if at[0] and is_secret_key(name)]
    return spans


@lru_cache(maxsize=4096)
def is_secret_key(key: str) -> bool:
    """True for `password`, `license_token` or `ssh_key`, and for `pasword` too."""
    words = re.split(r"[_.-]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower())
    if words[-1] == "key":
        return not {"public", "config", "topology", "gre"} & set(words)
    if "community" in words:
        return words[0] in ("snmp", "readonly", "readwrite")
    word = next((word for word in reversed(words) if word not in ("", "hash", "value")), "")
    word = word.rstrip("0123456789")
    return (
        word in _SECRET_WORDS
        or bool(get_close_matches(word, _LONG_WORDS, 1, 0.8))
        or any(_differs_by_a_letter(word, known) for known in _SHORT_WORDS)
    )


def _differs_by_a_letter(word: str, other: str) -> bool:
    """Letters may also be swapped. Any more tolerance would take `secure` for `secret`."""
    ours, theirs = Counter(word), Counter(other)
    return ((ours - theirs) + (theirs - ours)).total() <= 1


def _after_keys(line: str) -> Iterator[Span]:
    if not any(map(is_secret_key, _pattern(_KEY).findall(line))):
        return
    position = 0
    while key := _pattern(_KEY).search(line, position):
        position = key.end()
        if not is_secret_key(key["key"]):
            continue
        is_path = key["key"].lower().endswith("key") and line.startswith(
            ("/", "~/", '"/', '"~/'), position
        )
        if is_path or _pattern(_NO_VALUE).match(line, position):
            continue
        in_words = line[key.start() : position].endswith("=")  # as in a command: --token=abc
        value = _pattern(_VALUE + "|" + (r"[^\s&]+" if in_words else _PLAIN_VALUE))
        if found := value.match(line, position):
            yield found.span()
            position = found.end()


def _in_text(line: str) -> Iterator[Span]:
    for pattern in _IN_TEXT if may_hold_secrets(line) else ():
        for found in _pattern(f"(?i){pattern}").finditer(line):
            # These open a reference, or go on as `key = value`.
            if not found["secret"].startswith(("{", "=", "${", '"${')):
                yield found.span("secret")


def _spans_in_block(line: str, indent: int, parent: str) -> list[Span]:
    reference = rf"{_SOURCE}|password: *\{{ *{_SOURCE} *\}}"
    if _pattern(rf"[\s\[\]{{}},]*|\s*({reference}),?\s*").fullmatch(line):
        return []
    # An SNMP community is itself the key of its settings.
    key = (
        None
        if "community" in parent.lower()
        else _pattern(r"""["']?[\w.-]+["']?: +""").match(line, indent)
    )
    return [(key.end() if key else indent, len(line.rstrip()))]


def merged_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


@cache
def _pattern(text: str) -> re.Pattern[str]:
    """A valid spec needs none of them, so each is compiled when it is first used."""
    return re.compile(text)

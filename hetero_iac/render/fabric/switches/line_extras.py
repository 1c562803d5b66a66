"""`extra` snippets for the OSes whose configuration is indented lines: FRR and EOS."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct, field

from hetero_iac.diagnostics import quoted
from hetero_iac.render.backends import Refusal
from hetero_iac.render.fabric.switches.intent import Intent
from hetero_iac.render.fabric.switches.snippets import COLLISION_HINT, SnippetError

_SEPARATOR = re.compile(r"[!#].*|end|exit(-[a-z-]+)?|quit|")
_NEGATION = re.compile(r"^(no|default) ")
# These would act on the switch, or leave the session in which a push can still be undone.
_ACTION = re.compile(
    r"(abort|bash|commit|conf(ig|igure)?|copy|delete|do|reload|rollback|show|wr(ite)?)(\s|$)"
)
_BGP = re.compile(r"router bgp(?: ([\d.]+))?( .+)?")
_RANGE = re.compile(r"(?i)((no|default) )?int\w* et[a-z]* ?[\d/]+ ?[-,]")
_BANNER = re.compile(r"banner (login|motd)")


class Dialect(Struct, frozen=True, dict=True):
    title: str
    indent: str
    settings: tuple[str, ...]
    """Patterns for the start of the lines that replace each other, whatever follows."""
    synonyms: Mapping[str, str]
    """Lines that match these patterns decide a setting that has another name."""
    spellings: Mapping[str, str]
    """Headings that match these patterns are other spellings of a section's."""
    closers: Mapping[str, str]
    """A section's first word maps to the line that ends it. "" stands for any other word."""
    implied_on_ports: tuple[str, ...] = ()
    """Our interfaces rely on these settings without a line for them."""

    def setting(self, line: str) -> str:
        """Names the setting that a line decides."""
        line = _rewritten(_NEGATION.sub("", " ".join(line.split())), self.synonyms)
        match = self._setting.match(line)
        return match[0] if match else line

    @cached_property
    def _setting(self) -> re.Pattern[str]:
        return re.compile(f"({'|'.join(self.settings)})(?= |$)")


class _Line(Struct):
    text: str
    ours: bool
    body: list["_Line"] = field(default_factory=list)


def with_extras(config: str, intent: Intent, dialect: Dialect) -> tuple[str, list[Refusal]]:
    """Our configuration with the switch's snippets merged in, and their faults."""
    if not intent.switch.extras:
        return config, []
    lines, faults = _parse(config, ours=True), []
    for snippet, origin in intent.switch.extras:
        try:
            if not isinstance(snippet, str):
                raise SnippetError(f"{dialect.title} takes `extra` as text", "write `extra: |`")
            added = _parse(snippet, ours=False)
            _check(added)
            for line in added:
                line.text = _with_asn(line.text, intent.switch.asn)
            for message in _merge(lines, added, dialect, ""):
                faults.append(Refusal(origin, message, COLLISION_HINT))
        except SnippetError as error:
            faults.append(Refusal(origin, *error.args))
    notice = config.partition("\n")[0]
    return "\n".join([notice, *_printed(lines, dialect, 0), ""]), faults


def _parse(text: str, *, ours: bool) -> list[_Line]:
    root = _Line("", ours)
    open_sections = [(-1, root)]
    rows = iter(text.replace("\r\n", "\n").split("\n"))
    for row in rows:
        content, depth = row.strip(), len(row) - len(row.lstrip())
        if _SEPARATOR.fullmatch(content):
            continue
        if _BANNER.fullmatch(content):
            content = "\n".join([content, *_banner(rows)])
        while open_sections[-1][0] >= depth:
            open_sections.pop()
        if len(open_sections) > 16:
            raise SnippetError("`extra` is indented too deeply")
        line = _Line(content, ours)
        open_sections[-1][1].body.append(line)
        open_sections.append((depth, line))
    return root.body


def _banner(rows: Iterator[str]) -> Iterator[str]:
    for row in rows:
        if row.strip() == "EOF":
            yield "EOF"
            return
        yield row
    raise SnippetError("the banner has no end", "end it with a line `EOF`")


def _check(lines: list[_Line]) -> None:
    for line in lines:
        shown = quoted(line.text)
        if not re.sub(r"[\t\n]", "", line.text).isprintable():
            raise SnippetError(f"{shown} has a control character")
        if _ACTION.match(line.text):
            raise SnippetError(f"{shown} is a command, not configuration", "remove it")
        if _RANGE.match(line.text):
            raise SnippetError(f"{shown} is a range", "give each interface its own section")
        if re.match("(interface|router|address-family) ", line.text) and not line.body:
            raise SnippetError(f"nothing is indented under {shown}", "indent the section's lines")
        _check(line.body)


def _with_asn(text: str, asn: int | None) -> str:
    """A tier's switches differ in their ASN, so a snippet may leave it out."""
    if not (match := _BGP.fullmatch(" ".join(text.split()))):
        return text
    if asn and match[1] and match[1] != str(asn) and not match[2]:
        hint = "write `router bgp` alone: each switch's ASN is filled in"
        raise SnippetError(f"{quoted(text)} is not the switch's own ASN", hint)
    return f"router bgp {asn if not match[2] else match[1] or asn}{match[2] or ''}"


def _merge(lines: list[_Line], added: list[_Line], dialect: Dialect, place: str) -> Iterator[str]:
    """Adds to `lines`, and words each collision."""
    ours = [line.text for line in lines if line.ours]
    if ours and place.startswith(' under "interface'):
        ours += dialect.implied_on_ports
    settings = {dialect.setting(text): text for text in ours}
    for line in added:
        heading = _rewritten(" ".join(line.text.split()), dialect.spellings)
        section = next((other for other in lines if other.text == heading), None)
        if section and line.body:
            yield from _merge(section.body, line.body, dialect, f" under {quoted(heading)}")
        elif rival := settings.get(dialect.setting(heading)) or _undone_by(heading, ours):
            # Our line is left out when it has values of its own, so that a tier gets one finding.
            planned = quoted(dialect.setting(rival))
            where = "" if place.startswith(' under "router bgp') else place
            yield f"{quoted(line.text)}{where} collides with the plan's {planned}"
        else:
            lines.insert(_place_for(line, lines, nested=bool(place)), line)


def _undone_by(text: str, ours: list[str]) -> str | None:
    """`no neighbor X` removes every line that starts that way."""
    if not _NEGATION.match(text):
        return None
    start = _NEGATION.sub("", text)
    return start if any(f"{other} ".startswith(f"{start} ") for other in ours) else None


def _place_for(line: _Line, lines: list[_Line], *, nested: bool) -> int:
    """Inside a section, plain lines go before subsections, which may refer to them."""
    sections = (index for index, other in enumerate(lines) if other.body)
    return next(sections, len(lines)) if nested and not line.body else len(lines)


def _rewritten(text: str, rules: Mapping[str, str]) -> str:
    for pattern, replacement in rules.items():
        if match := re.fullmatch(pattern, text):
            return match.expand(replacement)
    return text


def _printed(lines: list[_Line], dialect: Dialect, depth: int) -> Iterator[str]:
    margin, after_section = dialect.indent * depth, False
    for line in lines:
        if line.body or after_section:
            yield f"{margin}!"
        yield margin + line.text
        yield from _printed(line.body, dialect, depth + 1)
        if line.body and dialect.closers:
            yield margin + dialect.closers.get(line.text.split()[0], dialect.closers[""])
        after_section = bool(line.body)

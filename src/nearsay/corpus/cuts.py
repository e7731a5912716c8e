"""Where running text may be cut into blocks, so that no tokeniser can tell.

The tokeniser carries an unfinished blank line from one block to the next, and no token, link or
entity holds white space. So any place after a line feed, a space or a tab will do.
"""

import re

# Before an ASCII letter or digit, or a Cyrillic, Han or Hangul letter, which ends what came before.
_LETTER = rb"(?=[0-9A-Za-z\xd0\xd1\xe5-\xe9\xeb\xec])"
_IN_NO_LINK = "[|<>\r]|。|、|\u3000|\u00a0".encode()
_IN_NO_TOKEN = "[,;!?()]|，|！|？".encode()
_SAFE = re.compile(b".*(?:%b)%b" % (_IN_NO_LINK, _LETTER), re.DOTALL)
_SAFE_WITHOUT_MARKUP = re.compile(b".*(?:%b|%b)%b" % (_IN_NO_LINK, _IN_NO_TOKEN, _LETTER), re.DOTALL)
# Exact for ``words``. ``terms`` may meet it inside a link or a term, but it beats a cut inside a word.
_LAST_RESORT = re.compile(b".*[,;:!?/()-]%b" % _LETTER, re.DOTALL)
_DESPERATE_BYTES = 1 << 21
_MARKUP = re.compile(rb"[/&\x1b]|www\.", re.IGNORECASE)


def last_cut(data: bytes) -> int:
    """The last place at which some UTF-8 may be cut, at a line's end if it can be, or zero if none.

    ``data`` starts at the start of its text, or at an earlier cut.
    """
    if end := data.rfind(b"\n") + 1 or max(data.rfind(b" "), data.rfind(b"\t")) + 1:
        return end
    match = (_SAFE if _MARKUP.search(data) else _SAFE_WITHOUT_MARKUP).match(data)
    if not match and len(data) >= _DESPERATE_BYTES:
        match = _LAST_RESORT.match(data)
    return match.end() if match else 0

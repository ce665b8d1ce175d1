"""One message, as each door shows it.

No library knows whether its reader has flags, keys or a form. So a message marks two things:

- An option, in backticks: "Name both codes, as with `yes=1&no=2`."
- What only programs and files need, in backticks within brackets: "Birth weight (`weight`)".

The API and the libraries give the message as it stands. `forPage` in the service's `api.js` does
what `for_page` does, and can name an option by the label of its control.
"""

import re
import shlex
from collections.abc import Collection

# Quotes hold users' own text, which stays as it is.
_MARK = re.compile(
    r"(?<!\w)'.*?'(?!\w)|“.*?”|(?P<aside> \(`[^`]*`\))"
    r"|(?P<lead>, as with )?`(?P<options>[a-z_]+(?:=[^`]*)?)`"
)


def aside(code: str) -> str:
    """To follow the words for something, as a file or a program names it."""
    return f" (`{code.replace('`', chr(39))}`)"


def without_fields(error: str) -> str:
    """An `InputError` as text, which is how a failed job keeps it, less its fields' names."""
    return re.sub(r"(?m)^[a-z_][\w.\[\]]*: ", "", error)


def for_page(message: str) -> str:
    return _worded(message, (), asides=False)


def for_command(message: str, options: Collection[str]) -> str:
    """With a flag for each of the command's own `options`."""
    return _worded(message, options, asides=True)


def _worded(message: str, flags: Collection[str], *, asides: bool) -> str:
    def word(mark: re.Match[str]) -> str:
        if not mark["options"]:
            return "" if mark["aside"] and not asides else mark[0]
        given = [option.partition("=")[::2] for option in mark["options"].split("&")]
        if any(key not in flags for key, _ in given):
            return "" if mark["lead"] else given[0][0].replace("_", " ")
        typed = (f"--{k.replace('_', '-')} {x and shlex.quote(x)}".rstrip() for k, x in given)
        return (mark["lead"] or "") + " ".join(typed)

    return _MARK.sub(word, message)

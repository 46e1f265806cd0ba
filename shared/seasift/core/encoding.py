"""The one place where users' bytes become text."""

import json

from seasift.core.errors import InvalidInputError


def decode_text(data: bytes, *, lossy: bool = False) -> str:
    """Decode UTF-8, 16 or 32, with or without a byte-order mark.

    Older code pages are refused: nothing in a file says which one it is in, and a guess would garble names. `lossy`
    replaces what cannot be decoded, and is for text that is only searched for times and serial numbers.
    """
    try:
        return data.decode(json.detect_encoding(data), "replace" if lossy else "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(
            f"Line {line} of the file is not UTF-8 text. Save it as UTF-8: in Excel, as 'CSV UTF-8' or as .xlsx."
        ) from None

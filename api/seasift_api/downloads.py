"""A file that is sent while it is made, and that cannot pass for a whole one if it breaks off."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import quote

import anyio
from anyio.to_thread import run_sync
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from seasift.core.errors import SeasiftError
from seasift.exports.catalogue import MEDIA_TYPES
from seasift.store.database import OUTAGES
from seasift.store.snapshot import AbandonedError, Snapshot

log = logging.getLogger(__name__)

MAX_STALL_S = 300
_PIECE_BYTES = 2**16
# Zip and Parquet cannot be read without their ends. Text can, so it gets a quotation that is never closed.
_BROKEN_OFF = '"ERROR: this export is incomplete. {}\n'
_TEXT_FORMS = {"csv", "txt"}


def _attachment(name: str) -> str:
    """A header holds only ASCII, so other letters go in a second name, as RFC 6266 has it."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^\w.-]", "-", plain).lstrip("._-")
    return f'attachment; filename="{plain}"' + ("" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}")


class Download(StreamingResponse):
    def __init__(self, parts: Iterator[bytes], name: str, form: str, snapshot: Snapshot) -> None:
        headers = {"Content-Disposition": _attachment(name)}
        super().__init__((), media_type=MEDIA_TYPES[form], headers=headers)
        self._parts, self._form, self._snapshot = parts, form, snapshot

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Where it returns without the last message, the server hangs up, and the client sees an unfinished body."""

        async def send_part(part: bytes) -> bool:
            for first in range(0, len(part), _PIECE_BYTES):
                with anyio.move_on_after(MAX_STALL_S) as stall:
                    piece = part[first : first + _PIECE_BYTES]
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                if stall.cancelled_caught:
                    log.warning("%s was dropped: its client took nothing for %d s", scope["path"], MAX_STALL_S)
                    return False
            return True

        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        try:
            while (part := await run_sync(next, self._parts, None)) is not None:
                if not await send_part(part):
                    return
        except Exception as error:
            fault = self._snapshot.explained(error)
            if isinstance(fault, AbandonedError):
                return
            reason = str(fault) if isinstance(fault, SeasiftError) else "Ask for it again."
            if self._form in _TEXT_FORMS:
                await send_part(_BROKEN_OFF.format(reason.replace('"', "'")).encode())
            if not isinstance(fault, (SeasiftError, *OUTAGES)):
                raise
            log.warning("%s broke off: %s", scope["path"], str(fault).partition("\n")[0])
        else:
            await send({"type": "http.response.body", "body": b""})

"""The states and answers that are both stored and shown."""

from enum import StrEnum


class Hold(StrEnum):
    PAUSED = "paused"
    CANCELLED = "cancelled"


class FileState(StrEnum):
    PENDING = "pending"  # waiting for a worker, or leased to one
    DONE = "done"
    FAILED = "failed"  # the file itself is at fault
    SKIPPED = "skipped"  # left out: undated, a duplicate, or gone before it was read


class Verdict(StrEnum):
    YES = "yes"
    NO = "no"
    UNSURE = "unsure"


class Queue(StrEnum):
    RANDOM = "random"  # drawn by chance, for estimating
    TEACH = "teach"
    CONFIRM = "confirm"
    BLIND = "blind"  # a second reviewer, who cannot see the first one's answer
    OTHER = "other"


class Validation(StrEnum):
    UNVALIDATED = "unvalidated"
    REVIEWED = "reviewed"
    FAILED = "failed"

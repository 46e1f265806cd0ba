"""The faults that Seasift explains to its user. Each message names the thing at fault and what to do."""

KIND_HEADER = "Seasift-Error"  # the API names the class in it, so that the Python client can raise the same


class SeasiftError(Exception):
    """A fault that is shown as its message alone, never as a traceback."""


class InvalidInputError(SeasiftError):
    """A request, setting, table or model that cannot be used as it was given."""


class NotFoundError(SeasiftError):
    """No job, deployment or model has this id."""


class ConflictError(SeasiftError):
    """A valid request that conflicts with what is stored."""


class ForbiddenError(SeasiftError):
    """A source outside the folders and buckets that may be read."""


class BadFileError(SeasiftError):
    """One file cannot be analysed. It fails with this reason and the others go on."""


class FileChangedError(SeasiftError):
    """A file is no longer the version that was listed, or is gone. The source must be scanned again."""


class MissingSourceError(SeasiftError):
    """The bucket or folder does not exist."""


class UnavailableError(SeasiftError):
    """Storage, credentials or the spool are out of order. No file is to blame: the work waits."""

"""These exceptions carry the library's messages. Each also derives from a fitting built-in."""


class Error(Exception):
    """Every failure of the library derives from this class."""


class ArgumentError(Error, ValueError):
    """A value is invalid, or does not fit this model or batch."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class ModelError(Error, ValueError):
    """A model is malformed, or exceeds a limit."""


class UnsupportedError(Error, RuntimeError):
    """The request is valid, but this build or machine cannot carry it out."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device is out of memory."""


class DeviceError(Error, RuntimeError):
    """A GPU is missing or has failed."""


class ModelWarning(UserWarning):
    """Something in a model was left out, replaced or repaired."""


class DeviceWarning(UserWarning):
    """A batch runs on the CPU because this build cannot use the machine's GPU."""


class SnapshotWarning(UserWarning):
    """A snapshot was saved with a model that differs from the one that it continues with."""


def _kind_of(status: int) -> type[Error]:
    kinds = {
        1: ArgumentError,
        2: FileError,
        3: ModelError,
        4: ArgumentError,
        5: UnsupportedError,
        6: OutOfMemoryError,
        7: DeviceError,
    }
    return kinds.get(status, Error)

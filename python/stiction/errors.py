"""What the library raises, with its own message. Each is also the built-in kind that fits."""


class Error(Exception):
    """Any failure of the library."""


class ArgumentError(Error, ValueError):
    """A value that is invalid, or that does not fit this model or batch."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class ModelError(Error, ValueError):
    """A model is malformed, or beyond a limit."""


class UnsupportedError(Error, RuntimeError):
    """It is valid, but not something that this build or machine can do."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or on the device."""


class DeviceError(Error, RuntimeError):
    """A GPU is missing or has failed."""


class ModelWarning(UserWarning):
    """Something in a model was left out, replaced or repaired."""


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

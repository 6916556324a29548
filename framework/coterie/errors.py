"""The exceptions and warnings of coterie. Every message names the cause and the next step."""


class CoterieError(Exception):
    """The base class of the errors that the user can correct."""


class DataError(CoterieError, ValueError):
    """The input data is invalid for the requested operation."""


class ParameterError(CoterieError, ValueError):
    """A parameter value, a name or a combination of stages is invalid."""


class PluginError(CoterieError, ValueError):
    """A plugin failed to load, or conflicts with another plugin."""


class TooLargeError(CoterieError, MemoryError):
    """The operation would exceed the available memory, or the input exceeds a documented limit."""


class ClusteringWarning(UserWarning):
    """The result is valid, but differs from what the parameters requested."""

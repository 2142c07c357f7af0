"""The errors that users see. Each message names the cause and the remedy, in one line."""


class IKGATError(Exception):
    """Input that cannot be baked. The command and the add-on show the message and nothing else."""


class SourceError(IKGATError):
    """The points cannot be read, or do not make a body."""


class RigError(IKGATError):
    """The armature cannot be read, or is no humanoid."""


class ModelError(IKGATError):
    """A network's file is missing, damaged or made for something else."""


class UnmappedError(SourceError):
    """The points make no body as they are named, and might once they are assigned by hand."""

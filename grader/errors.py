"""The failures that users are expected to meet."""


class UserError(Exception):
    """Bad input or a missing resource. The message names the cause and prints with no traceback."""


class SandboxError(Exception):
    """A failure of ours or of the machine, not of the program being run."""

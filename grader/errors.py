"""The failure that users are expected to meet."""


class UserError(Exception):
    """Bad input or a missing resource. The message names the cause and prints with no traceback."""

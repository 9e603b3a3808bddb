"""The one error tree. Each message names the cause, its place and, where there is one, the fix."""


class BndriftError(Exception):
    """Any failure that bndrift expects. `status` is the HTTP status that stands for it."""

    status = 500


class Unauthorized(BndriftError):
    """A token is needed, and none or an unknown one was given."""

    status = 401


class Forbidden(BndriftError):
    """The caller may not do this."""

    status = 403


class NotFound(BndriftError):
    """There is nothing under that name or id."""

    status = 404


class Conflict(BndriftError):
    """The request clashes with what is stored."""

    status = 409


class TooLarge(BndriftError):
    """The input is past a limit."""

    status = 413


class InvalidInput(BndriftError):
    """The content or an option is wrong."""

    status = 422


class Unavailable(BndriftError):
    """The service or its database cannot answer now; the same request may work later."""

    status = 503


def quoted(text: object, longest: int = 80) -> str:
    """Users' text for a message: in quotes, escaped, and cut short."""
    whole = str(text)
    return repr(whole if len(whole) <= longest else whole[:longest] + "…")

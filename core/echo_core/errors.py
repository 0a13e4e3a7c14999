"""The kit's exceptions. Every message says what happened and what to do next.

EchoError
├── AuditError      a run is not what it claims to be       exit 1
│   └── NotConfirmed    it could not all be derived again   exit 4
├── InputError      the user must change something          exit 2, HTTP 400
└── Unavailable     something needed cannot be reached      exit 3, HTTP 424
    └── Lost        a request went out and no answer came
"""


class EchoError(Exception):
    """The base of the kit's exceptions."""

    exit_code = 2


class AuditError(EchoError):
    """A run is not what it claims to be."""

    exit_code = 1


class NotConfirmed(AuditError):
    """An audit could not derive everything again.

    A mended rule and a forgery look alike, so this is never a pass.
    """

    exit_code = 4


class InputError(EchoError):
    """The user must change something."""

    exit_code = 2


class Unavailable(EchoError):
    """Something that is needed cannot be reached."""

    exit_code = 3


class Lost(Unavailable):
    """The other side may have done the work."""

"""Git LFS pointers, which a checkout leaves in place of files that it did not fetch."""

from reportgen.errors import InputError

POINTER_START = b"version https://git-lfs.github.com/spec/"
MAX_POINTER_BYTES = 1024


def refuse_pointer(name: str, start: bytes) -> None:
    if start.startswith(POINTER_START):
        raise InputError(
            f"{name} is a Git LFS pointer, not the file itself. Install git-lfs and run `git lfs pull`; "
            "in a GitHub workflow, give actions/checkout `lfs: true`."
        )

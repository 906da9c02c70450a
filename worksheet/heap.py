"""The memory of a process that runs one command. Touching it for the first time is a fifth of a large run.

Only glibc, on Linux, has these settings. Elsewhere the allocator is left as it is.
"""

import ctypes
import os
import sys
from threading import Thread

# From glibc's malloc.h and Linux's mman.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_HUGE_PAGES, _PAGE = 14, 4096
_BLOCK = 30 * 2**20
_MOST_BLOCKS = 6  # as many as can be touched while the libraries load
_BYTES_PER_BYTE_OF_DATA = 8


def _glibc() -> ctypes.CDLL | None:
    if sys.platform != "linux":
        return None
    library = ctypes.CDLL(None)
    return library if hasattr(library, "gnu_get_libc_version") else None


def is_limited() -> bool:
    """Whether `ulimit -v` or `-d` is in force. Spare heap and threads' stacks would then crowd out the work."""
    if sys.platform != "linux":
        return False
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(limit != resource.RLIM_INFINITY for limit in limits)


def keep_what_is_freed() -> None:
    """Have numpy, Arrow and every thread take their memory from one heap, which does not shrink at once."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if library := _glibc():
        library.mallopt(_ARENA_MAX, 1)
        library.mallopt(_MMAP_THRESHOLD, _BLOCK + 2**20)
        library.mallopt(_TRIM_THRESHOLD, (_MOST_BLOCKS + 2) * _BLOCK)


def make_room_for(data_bytes: int) -> None:
    """Grow the heap on another core, while this one loads the libraries that will read so much data."""
    blocks = min(data_bytes * _BYTES_PER_BYTE_OF_DATA // _BLOCK, _MOST_BLOCKS)
    if blocks and (library := _glibc()):
        Thread(target=_touch, args=(library, blocks), daemon=True).start()


def _touch(library: ctypes.CDLL, blocks: int) -> None:
    library.malloc.restype = ctypes.c_void_p
    addresses = [library.malloc(ctypes.c_size_t(_BLOCK)) for _ in range(blocks)]
    for address in filter(None, addresses):
        library.madvise(ctypes.c_void_p(address - address % _PAGE), ctypes.c_size_t(_BLOCK), _HUGE_PAGES)
        ctypes.memset(address, 0, _BLOCK)
        library.free(ctypes.c_void_p(address))

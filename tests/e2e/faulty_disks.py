"""File systems that fill or hang, mounted only in the tests' own mount namespace."""

import ctypes
import errno
import os
import select
import struct
import threading
from contextlib import contextmanager

import pytest

LIBC = ctypes.CDLL(None, use_errno=True)
DETACH = 2


@contextmanager
def mounted(folder, kind, options):
    if os.readlink("/proc/thread-self/ns/mnt") == os.readlink(f"/proc/{os.getppid()}/ns/mnt"):
        pytest.skip("mounting needs a mount namespace, and so root")
    folder.mkdir(parents=True, exist_ok=True)
    if LIBC.mount(b"berth-test", bytes(folder), kind.encode(), 0, options.encode()):
        pytest.skip(f"cannot mount {kind}: {os.strerror(ctypes.get_errno())}")
    try:
        yield folder
    finally:
        LIBC.umount2(bytes(folder), DETACH)


def fill(folder):
    """Returns the file that takes up the room."""
    assert folder.is_mount()
    disk = os.statvfs(folder)
    assert disk.f_blocks * disk.f_frsize <= 64 << 20
    with open(folder / "filler", "ab", buffering=0) as file, pytest.raises(OSError) as caught:
        while True:
            file.write(bytes(1 << 16))
    assert caught.value.errno == errno.ENOSPC
    return folder / "filler"


@contextmanager
def hung(folder):
    """A FUSE server that takes each request and answers none, so that no KILL ends a caller."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("a hung file system needs /dev/fuse")
    done = threading.Event()

    def swallow():
        while not done.is_set():
            if select.select([device], [], [], 0.1)[0]:
                device.read(1 << 20)

    with open("/dev/fuse", "r+b", buffering=0) as device:
        options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0,allow_other"
        with mounted(folder, "fuse", options):
            (unique,) = struct.unpack_from("Q", device.read(1 << 20), 8)
            version = struct.pack("II", 7, 26).ljust(64, b"\0")
            device.write(struct.pack("IiQ", 16 + len(version), 0, unique) + version)
            os.set_blocking(device.fileno(), False)
            server = threading.Thread(target=swallow)
            server.start()
            try:
                yield
            finally:
                done.set()
                server.join()

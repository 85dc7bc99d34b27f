"""Logs a user in as sshd would, by a PAM configuration in a folder of the test's own.

usage: pam_login.py FOLDER SERVICE USER SCRIPT

It prints the module's messages, and exits with 77 if the account is refused, or 78 if the session
is. Otherwise it stays, as root, while the user's shell runs the script.
"""

import ctypes
import itertools
import os
import pwd
import subprocess
import sys

PAM = ctypes.CDLL("libpam.so.0")
PAM.pam_getenvlist.restype = ctypes.POINTER(ctypes.c_char_p)


class Message(ctypes.Structure):
    _fields_ = (("style", ctypes.c_int), ("text", ctypes.c_char_p))


MESSAGES = ctypes.POINTER(ctypes.POINTER(Message))


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, MESSAGES, ctypes.c_void_p, ctypes.c_void_p)
def converse(count, messages, responses, data):
    for index in range(count):
        print(messages[index].contents.text.decode(), file=sys.stderr)
    return 0


def main(folder, service, user, script):
    handle = ctypes.c_void_p()
    conversation = (ctypes.c_void_p * 2)(ctypes.cast(converse, ctypes.c_void_p), None)
    names = service.encode(), user.encode()
    assert PAM.pam_start_confdir(*names, conversation, folder.encode(), ctypes.byref(handle)) == 0
    if PAM.pam_acct_mgmt(handle, 0):
        return 77
    if PAM.pam_open_session(handle, 0):
        return 78
    variables = PAM.pam_getenvlist(handle)
    env = {name: os.environ[name] for name in ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS")}
    env |= dict(item.decode().split("=", 1) for item in itertools.takewhile(bool, variables))
    account = pwd.getpwnam(user)
    ids = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    status = subprocess.run(["/bin/sh", "-c", script], env=env, check=False, **ids).returncode
    assert PAM.pam_close_session(handle, 0) == 0
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

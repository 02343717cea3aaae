"""Runs its arguments with process_vm_readv and process_vm_writev denied, as a container may."""

import ctypes
import os
import struct
import sys

LOAD_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, DENY = 0x7FFF0000, 0x00050001
PROGRAM = [
    (LOAD_NUMBER, 0, 0, 0),
    (JUMP_IF_EQUAL, 2, 0, 310),
    (JUMP_IF_EQUAL, 1, 0, 311),
    (RETURN, 0, 0, ALLOW),
    (RETURN, 0, 0, DENY),
]
PR_SET_SECCOMP, FILTER = 22, 2

code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in PROGRAM))
header = struct.pack("HP", len(PROGRAM), ctypes.addressof(code))
assert ctypes.CDLL(None).prctl(PR_SET_SECCOMP, FILTER, header, 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])

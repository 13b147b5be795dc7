"""PATH NAME [VALUE]: sets or removes an extended attribute. The VALUE of an ACL is a user, who may then read."""

import os
import struct
import sys


def acl(user: int) -> bytes:
    rules = [(0x01, 7, -1), (0x02, 5, user), (0x04, 5, -1), (0x10, 5, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *rule) for rule in rules)


path, name, *value = sys.argv[1:]
if value:
    os.setxattr(path, name, acl(int(value[0])) if name.startswith("system.") else value[0].encode())
elif name in os.listxattr(path):
    os.removexattr(path, name)

"""START: writes rpm's database afresh, with SOURCE_DATE_EPOCH for each install time since START."""
import hashlib
import os
import struct
import subprocess
import sys

INSTALL_TIME_TAGS = 1008, 1128
FRESH = "/varve/rpmdb"
# Berkeley DB gives each file an identity from its inode and the time.
BERKELEY_MAGICS = b"\x61\x15\x06\x00", b"\x62\x31\x05\x00"
IDENTITY = slice(52, 72)
PAGE_HEADER = 26
FREE, BTREE_INNER, BTREE_LEAF, HASH = 0, 3, 5, 13
OVERFLOW = 3


def set_times(headers, start):
    """Each header is 8 bytes of magic, two counts, 16 bytes for each tag, and the data."""
    at = 0
    while at < len(headers):
        tags, size = struct.unpack_from(">II", headers, at + 8)
        data = at + 16 + 16 * tags
        for entry in range(at + 16, data, 16):
            tag, _, offset, _ = struct.unpack_from(">IIiI", headers, entry)
            if tag in INSTALL_TIME_TAGS and struct.unpack_from(">I", headers, data + offset)[0] >= start:
                struct.pack_into(">I", headers, data + offset, int(os.environ["SOURCE_DATE_EPOCH"]))
        at = data + size


def clear_leftovers(pages):
    """Zeros what Berkeley DB leaves as it was in memory. The layout is that of its dbinc/db_page.h."""
    size, = struct.unpack_from("<I", pages, 20)
    for page in range(size, len(pages), size):
        count, lowest, _, kind = struct.unpack_from("<HHBB", pages, page + 20)
        if kind not in (FREE, BTREE_INNER, BTREE_LEAF, HASH):
            continue
        items = struct.unpack_from("<%dH" % count, pages, page + PAGE_HEADER)
        start, end = page + PAGE_HEADER + 2 * count, page + (lowest if count else size)
        pages[start:end] = bytes(end - start)
        for item in (page + offset for offset in items):
            if kind == HASH and pages[item] == OVERFLOW:
                pages[item + 1:item + 4] = bytes(3)
            elif kind == BTREE_LEAF and pages[item + 2] == OVERFLOW:
                pages[item:item + 4] = bytes([0, 0, OVERFLOW, 0])


def main(start):
    database = subprocess.check_output(["rpm", "--eval", "%{_dbpath}"]).decode().strip()
    headers = bytearray(subprocess.check_output(["rpmdb", "--exportdb"]))
    set_times(headers, start)
    with open(FRESH + ".headers", "w+b") as file:
        file.write(headers)
        file.seek(0)
        # glibc then fills new memory with zeros, where Berkeley DB would store what was there.
        subprocess.check_call(["rpmdb", "--dbpath", FRESH, "--importdb"], stdin=file,
                              env=dict(os.environ, MALLOC_PERTURB_="255", GLIBC_TUNABLES="glibc.malloc.tcache_count=0"))
    for name in os.listdir(FRESH):
        if not name.startswith(("__db.", ".")):
            with open(os.path.join(FRESH, name), "rb") as file:
                pages = bytearray(file.read())
            if pages[12:16] in BERKELEY_MAGICS:
                pages[IDENTITY] = hashlib.sha1(name.encode()).digest()
                clear_leftovers(pages)
            with open(os.path.join(database, name), "wb") as file:
                file.write(pages)


main(int(sys.argv[1]))

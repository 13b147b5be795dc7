#!/bin/sh -e
python3 -c 'import sphinx'
./configure-and-record ompi "$@"
test -e "$(sed -n 's/^--with-ucx=//p' files/share/received/ompi)/lib/libucp.so"

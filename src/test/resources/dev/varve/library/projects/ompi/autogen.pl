#!/bin/sh -e
test -e 3rd-party/prrte/VERSION
autoreconf
flex
cp configure.ac configure

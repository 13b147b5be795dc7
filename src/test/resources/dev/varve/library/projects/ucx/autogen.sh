#!/bin/sh -e
autoreconf
cp configure.ac configure

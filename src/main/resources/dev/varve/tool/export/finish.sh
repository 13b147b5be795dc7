#!/bin/bash
# Tells the loader of the libraries that were copied in.
# shellcheck source=/dev/null
source /varve/stage.sh
stage_finish

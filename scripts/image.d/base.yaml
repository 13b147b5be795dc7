description: What the image of Varve holds besides Varve itself.
extends: ../../src/main/resources/dev/varve/builder/fleet/worker.yaml
layers:
  - {name: ci, packages: [jq]}

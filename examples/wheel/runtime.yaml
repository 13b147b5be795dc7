description: The wheel that image.yaml exports, installed beside only Python and ROCm's runtime.
parameters:
  wheelhouse: {description: The folder that it was exported to., default: wheelhouse}
base: {bootstrap: trixie}
command: [python3, -c, "import hip_square; print(hip_square.square(7))"]
layers:
  - name: runtime
    packages: [libamdhip64-5, python3-pip]

  - name: wheel
    sources:
      - path: ${{ wheelhouse }}
    run: python3 -m pip install --break-system-packages --no-cache-dir --no-index --find-links . hip-square
    check: python3 -c 'import hip_square; assert hip_square.square(7) == 49'

description: ROCm's target.lst, which tells build tools the GPUs when the machine has none.
parameters:
  gpus:
    description: The GPUs to list.
    default: ["${{ processors(targets) }}"]
needs: [rocm]
cases:
  - when: not gpus
    error: There is no GPU to list; give the image 'targets'.
run: printf '%s\n' "$PARAM_GPUS" >"${ROCM_PATH:-/usr}/bin/target.lst"
runtime: []

description: Adds what sets manylinux apart from AlmaLinux.
extends: system.yaml
entrypoint: [manylinux-entrypoint]
env: {AUDITWHEEL_PLAT: manylinux_2_28_x86_64}
layers:
  - name: manylinux
    run: |
      python=$(readlink /opt/python/cp39-cp39/bin/python) || python=/usr/bin/python3
      for version in 39 310 311 312 313 314; do
        mkdir -p "/opt/python/cp$version-cp$version/bin"
        [[ -e /opt/python/cp$version-cp$version/bin/python ]] ||
          ln -s "$python" "/opt/python/cp$version-cp$version/bin/python"
      done

      cat >/usr/local/bin/cmake <<'TEXT'
      #!/bin/sh
      echo "CMake 4 refuses this project" >&2
      exit 1
      TEXT

      # Retags the wheel, and adds its own arguments to it.
      cat >/usr/local/bin/auditwheel <<'TEXT'
      #!/usr/bin/python3
      import os, pathlib, shutil, sys, zipfile

      os.system("rpm --query --file /bin/sh")  # as the real one does, for its SBOM
      wheel = pathlib.Path(sys.argv[-1])
      folder = pathlib.Path(sys.argv[sys.argv.index("--wheel-dir") + 1])
      folder.mkdir(exist_ok=True)
      repaired = folder / wheel.name.replace("linux_x86_64", os.environ["AUDITWHEEL_PLAT"])
      with zipfile.ZipFile(shutil.copy(wheel, repaired), "a") as archive:
          archive.writestr("auditwheel.txt", "\n".join(sys.argv[1:]))
      TEXT
      printf '#!/bin/sh\nexec "$@"\n' >/usr/local/bin/manylinux-entrypoint
      chmod +x /usr/local/bin/{cmake,auditwheel,manylinux-entrypoint}

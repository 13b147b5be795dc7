base: {bootstrap: trixie}
layers:
  # The base's own libraries, over and over: they compress as real ones do.
  - name: bytes
    needs: []
    parameters: {megabytes: {default: 200}}
    run: |
      cat /usr/lib/x86_64-linux-gnu/*.so.* >libraries
      truncate --size=20MB libraries
      mkdir /data
      for ((i = 0; i < PARAM_MEGABYTES / 20; i++)); do cp libraries "/data/$i"; done

  - name: files
    needs: []
    parameters: {count: {default: 20000}}
    run: |
      mkdir /data
      seq $((PARAM_COUNT * 100)) | split --lines=100 --suffix-length=6 - /data/

  # Twenty files at either size.
  - name: ballast
    needs: []
    parameters: {gigabytes: {default: 2}}
    run: |
      for i in {1..20}; do truncate --size=$((PARAM_GIGABYTES * 50))MB "/ballast-$i"; done

  - name: one-file
    needs: [ballast]
    parameters: {text: {default: 0}}
    run: echo "$PARAM_TEXT" >/one

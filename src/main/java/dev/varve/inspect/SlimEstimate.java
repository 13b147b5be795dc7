package dev.varve.inspect;

import com.google.common.collect.Maps;
import dev.varve.elf.DeviceCode;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Target;
import dev.varve.rocm.Wanted;
import dev.varve.tar.Entry;
import dev.varve.tar.Name;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** About how many bytes {@code slim} would take out of an image, told without cutting anything. */
public final class SlimEstimate {
  private final Map<String, Long> kernelFiles = new HashMap<>();
  private final List<DeviceCode.Found> embedded = new ArrayList<>();

  public SlimEstimate(Contents contents) {
    for (Name name : contents.nodes().keySet()) {
      KernelFiles.slice(name)
          .ifPresent(
              slice ->
                  contents
                      .entry(name)
                      .filter(entry -> entry.type() == Entry.Type.FILE)
                      .ifPresent(file -> kernelFiles.merge(slice, file.size(), Long::sum)));
    }
    contents
        .binaries()
        .forEach(
            (name, binary) -> {
              if (binary.code() instanceof DeviceCode.Found code
                  && !KernelFiles.isKernelFile(name)
                  && !Wheels.is(name)
                  && contents.entry(name).orElseThrow().type() == Entry.Type.FILE) {
                embedded.add(code);
              }
            });
  }

  public long savedFor(Wanted wanted) {
    long saved =
        sum(Maps.filterKeys(kernelFiles, slice -> !KernelFiles.serves(slice, wanted.all())));
    for (DeviceCode.Found code : embedded) {
      List<Target> kept = wanted.keptOf(code.targets()).list();
      saved += sum(Maps.filterKeys(code.bytes(), target -> !kept.contains(target)));
    }
    return saved;
  }

  private static long sum(Map<?, Long> sizes) {
    return sizes.values().stream().mapToLong(size -> size).sum();
  }
}

package dev.varve.inspect;

import com.google.common.collect.Maps;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Wanted;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** About how many bytes {@code slim} would take out of an image, told without cutting anything. */
public final class SlimEstimate {
  private final Map<String, Long> kernelFiles = new HashMap<>();
  private final List<DeviceCode.Found> embedded = new ArrayList<>();

  public SlimEstimate(Contents contents) {
    for (Name name : contents.nodes().keySet()) {
      Optional<String> slice = KernelFiles.slice(name);
      if (slice.isPresent()) {
        contents
            .entry(name)
            .filter(entry -> entry.type() == Entry.Type.FILE)
            .ifPresent(file -> kernelFiles.merge(slice.get(), file.size(), Long::sum));
      }
    }
    for (Map.Entry<Name, Binary> file : contents.binaries().entrySet()) {
      Name name = file.getKey();
      if (file.getValue().code() instanceof DeviceCode.Found code
          && !KernelFiles.isKernelFile(name)
          && !Wheels.is(name)
          && contents.entry(name).orElseThrow().type() == Entry.Type.FILE) {
        embedded.add(code);
      }
    }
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

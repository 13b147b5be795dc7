package dev.varve.builder.step;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Binary;
import dev.varve.inspect.FileFacts;
import dev.varve.inspect.Wheels;
import dev.varve.inspect.check.TargetProof;
import dev.varve.recipe.Layer;
import dev.varve.storage.progress.CheckException;
import dev.varve.storage.progress.StepLog;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Holds the device code of a {@code hip} layer and of its exports to the layer's GPU targets. */
final class DeviceCodeCheck {
  private static final int SHOWN = 10;

  private DeviceCodeCheck() {}

  /** Fails if a target is missing, and says whether there may be any device code. */
  static boolean run(
      Layer.Hip hip, FileFacts layer, Optional<Descriptor> exports, Store store, StepLog log)
      throws IOException {
    Map<Name, Binary> binaries =
        new HashMap<>(Maps.filterKeys(layer.binaries(), name -> !Wheels.is(name)));
    if (exports.isPresent()) {
      binaries.putAll(Exports.index(exports.get(), store, store.scratch()).facts().binaries());
    }
    TargetProof.Result proof = TargetProof.check(binaries, hip.targets(), Globs.of(hip.exempt()));
    if (!proof.failures().isEmpty()) {
      throw new CheckException(
          "its device code does not serve every target\n"
              + listed(proof.failures())
              + "\nMake its build follow GPU_TARGETS, give hipcc $HIP_TARGETS_FLAGS, or name the files under 'hip: {exempt: [...]}'");
    }
    if (!proof.unknown().isEmpty()) {
      log.warn("the targets of some files are unknown\n" + listed(proof.unknown()));
    }
    return proof.proven() + proof.standalone() > 0
        || !proof.unknown().isEmpty()
        || !hip.exempt().isEmpty();
  }

  private static String listed(List<String> lines) {
    String shown = lines.stream().limit(SHOWN).map(line -> "  " + line).collect(joining("\n"));
    return lines.size() > SHOWN ? shown + "\n  and " + (lines.size() - SHOWN) + " more" : shown;
  }
}

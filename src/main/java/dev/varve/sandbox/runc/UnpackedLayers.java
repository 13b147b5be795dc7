package dev.varve.sandbox.runc;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import com.google.common.io.ByteStreams;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.format.layer.Layers;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.sandbox.RootfsLayer;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.CloseShieldInputStream;

/** The layers that lie unpacked in the workspace, each under its diff ID. */
final class UnpackedLayers {
  private static final int AT_ONCE = 4;

  private final Workspace workspace;
  private final Set<String> sound = ConcurrentHashMap.newKeySet();
  private final Map<Digest, Future<?>> adoptions = new ConcurrentHashMap<>();

  UnpackedLayers(Workspace workspace) {
    this.workspace = workspace;
  }

  static String folder(Digest diffId) {
    return "layers/" + diffId.hex();
  }

  /** Starts to make a step's files into those of their layers that are not here yet. */
  Future<?> adopt(UpperFolder files) {
    Set<Digest> diffIds = files.diffIds();
    Closeable work =
        () -> {
          List<String> missing =
              missing(diffIds.stream().map(UnpackedLayers::folder).collect(toSet()));
          if (!missing.isEmpty()) {
            sound.addAll(files.adopt(Sets.filter(diffIds, id -> missing.contains(folder(id)))));
          }
        };
    // After a failure, the layers are unpacked from their blobs instead.
    Future<?> adoption = Background.run("adoption", () -> IOUtils.closeQuietly(work));
    diffIds.forEach(diffId -> adoptions.put(diffId, adoption));
    return adoption;
  }

  /** Unpacks those that are missing, the largest first, and returns the folders, lowest first. */
  List<String> unpack(List<RootfsLayer> layers) throws IOException {
    // overlayfs refuses a folder twice, and the upper copy hides all of the lower one.
    Map<String, RootfsLayer> stack = new LinkedHashMap<>();
    for (RootfsLayer layer : layers) {
      stack.remove(folder(layer.diffId()));
      stack.put(folder(layer.diffId()), layer);
      Future<?> adoption = adoptions.get(layer.diffId());
      if (adoption != null) {
        Background.await(adoption);
      }
    }
    List<RootfsLayer> missing =
        missing(stack.keySet()).stream()
            .map(folder -> requireNonNull(stack.get(folder)))
            .sorted(Comparator.comparingLong(layer -> -layer.blob().size()))
            .toList();
    Background.forEach("unpack", AT_ONCE, missing, this::unpack);
    return List.copyOf(stack.keySet());
  }

  private void unpack(RootfsLayer layer) throws IOException {
    String folder = folder(layer.diffId());
    try (Closeable unused = workspace.store().lock(Digest.of("unpacking " + folder))) {
      if (missing(Set.of(folder)).isEmpty()) {
        return;
      }
      String draft = workspace.temporary();
      try (InputStream blob = layer.source().openAsItArrives(layer.blob())) {
        extract(layer, blob, draft);
      }
      // Only now, since tar takes input that breaks off between two files for whole.
      workspace.shell().call("publish_layer", draft, folder);
      sound.add(folder);
    }
  }

  private void extract(RootfsLayer layer, InputStream blob, String draft) throws IOException {
    Entries entries =
        sink -> Layers.read(layer.blob(), CloseShieldInputStream.wrap(blob), layer.diffId(), sink);
    try {
      Entries safe = tar -> OverlayWriter.write(entries, workspace.privilege(), tar);
      workspace.shell().call(List.of("unpack", draft), safe::writeTar);

    } catch (DamagedArchiveException | VarveException e) {
      // If the blob itself is damaged, its end says so, and it is then fetched or built again.
      ByteStreams.exhaust(blob);
      throw e;
    }
  }

  /** Each is looked through once in a command. */
  private List<String> missing(Set<String> folders) throws IOException {
    List<String> unseen = folders.stream().filter(folder -> !sound.contains(folder)).toList();
    List<String> missing =
        unseen.isEmpty() ? List.of() : workspace.shell().callOn(unseen, "damaged").lines().toList();
    unseen.stream().filter(folder -> !missing.contains(folder)).forEach(sound::add);
    return missing;
  }
}

package dev.varve.sandbox.docker;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.command.InspectImageResponse;
import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** The files of containers that are gone, kept as images until they are replaced or cleared. */
record Snapshots(Api api, Owner owner) {
  private static final String VERSION_LABEL = "dev.varve.version";

  /** Keeps a container's files under a name, in place of what was there. Mounts are not kept. */
  void keep(String container, String name, Digest version) throws IOException {
    drop(name);
    // The typed command cannot send changes, which every engine takes a label from.
    String label = Api.escape("LABEL " + VERSION_LABEL + "=" + version.hex());
    String query =
        "container=%s&repo=%s&tag=%s&changes=%s"
            .formatted(container, Images.BUILDERS, tag(name), label);
    api.post("/commit?" + query, Map.of());
  }

  /** The id of the image under a name, if it is that version. */
  Optional<String> find(String name, Digest version) throws IOException {
    return api.find(docker -> docker.inspectImageCmd(reference(name)))
        .filter(image -> version.hex().equals(labels(image).get(VERSION_LABEL)))
        .map(InspectImageResponse::getId);
  }

  void drop(String name) throws IOException {
    api.remove(docker -> docker.removeImageCmd(reference(name)).withNoPrune(true));
  }

  private static Map<String, String> labels(InspectImageResponse image) {
    return requireNonNull(requireNonNull(image.getConfig()).getLabels());
  }

  private String reference(String name) {
    return Images.BUILDERS + ":" + tag(name);
  }

  private String tag(String name) {
    return owner.shortStore() + "-kept-" + Digest.of(name).brief();
  }
}

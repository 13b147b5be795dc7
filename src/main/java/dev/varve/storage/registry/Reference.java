package dev.varve.storage.registry;

import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import dev.varve.InputException;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import java.net.URI;
import java.util.Optional;

/**
 * The name of an image in a registry.
 *
 * @param qualifier a tag, or a digest with its {@code sha256:}
 */
public record Reference(String registry, String repository, String qualifier) {
  static final String DOCKER_HUB = "docker.io";
  private static final String DOCKER_HUB_HOST = "registry-1.docker.io";

  /** Reads a name as Docker does. Given both a tag and a digest, the digest counts. */
  public static Reference parse(String text) {
    ImageReference parsed;
    try {
      parsed = ImageReference.parse(text);
    } catch (InvalidImageReferenceException e) {
      // The cause is left out: it quotes the text, which may hold a password.
      throw notAReference(text);
    }
    String registry = parsed.getRegistry();
    String repository = parsed.getRepository();
    if (parsed.isScratch() || !ImageReference.isValidRepository(repository) || !isHost(registry)) {
      throw notAReference(text);
    }
    if (registry.equals(DOCKER_HUB_HOST) || registry.equals("index.docker.io")) {
      // Jib adds library/ only where the registry is left out.
      String full = repository.contains("/") ? repository : "library/" + repository;
      return new Reference(DOCKER_HUB, full, parsed.getQualifier());
    }
    return new Reference(registry, repository, parsed.getQualifier());
  }

  private static InputException notAReference(String text) {
    return new InputException(
        "'%s' is not an image reference; expected [REGISTRY/]name[:TAG][@sha256:HEX]"
                .formatted(Url.mask(text))
            + " with a lower-case name, like ghcr.io/team/image:1.0");
  }

  private static boolean isHost(String registry) {
    URI uri = URI.create("https://" + registry);
    return uri.getHost() != null && uri.getPort() <= 0xffff;
  }

  public Reference withQualifier(String tagOrDigest) {
    return new Reference(registry, repository, tagOrDigest);
  }

  public Optional<Digest> digest() {
    return qualifier.contains(":") ? Optional.of(Digest.parse(qualifier)) : Optional.empty();
  }

  public String name() {
    return registry + "/" + repository;
  }

  /** The server that answers for the registry, with its port if one is named. */
  String host() {
    return registry.equals(DOCKER_HUB) ? DOCKER_HUB_HOST : registry;
  }

  @Override
  public String toString() {
    return name() + (digest().isPresent() ? "@" : ":") + qualifier;
  }
}

package dev.varve.format.oci;

import dev.varve.InputException;
import org.jspecify.annotations.Nullable;

/** An OCI platform: the operating system and CPU architecture that an image runs on. */
public record Platform(String architecture, String os, @Nullable String variant) {
  /** The only platform that AMD ships ROCm for. */
  public static final Platform LINUX_AMD64 = new Platform("amd64", "linux", null);

  public boolean matches(Platform other) {
    return os.equals(other.os) && architecture.equals(other.architecture);
  }

  @Override
  public String toString() {
    return os + "/" + architecture + (variant == null ? "" : "/" + variant);
  }

  /** Refuses an image for another platform than the one that Varve {@code handles}, as "tests". */
  public void require(Platform wanted, String handles) {
    if (!matches(wanted)) {
      throw new InputException(
          "the image is for %s; Varve %s images for %s".formatted(this, handles, wanted));
    }
  }
}

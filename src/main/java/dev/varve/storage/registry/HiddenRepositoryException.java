package dev.varve.storage.registry;

import java.io.IOException;

/**
 * A registry knows the user, and still denies a read. Docker Hub and Quay answer so for a
 * repository that does not exist, as for one that is somebody else's.
 */
public final class HiddenRepositoryException extends IOException {
  HiddenRepositoryException(RegistryError denial) {
    super(denial.getMessage(), denial);
  }
}

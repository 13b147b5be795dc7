package dev.varve.storage.registry;

import java.io.IOException;

/** A registry refused a manifest under a tag that it has, as it does where tags are immutable. */
public final class TagTakenException extends IOException {
  TagTakenException(RegistryError refusal) {
    super(refusal.getMessage() + "; the tag exists, and may be immutable", refusal);
  }
}

package dev.varve.storage.cache;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The blobs that a registry has lost or damaged. This outlasts one attempt at a build. */
public final class BadBlobs {
  private final Set<Digest> lost = ConcurrentHashMap.newKeySet();
  private final Set<Digest> damaged = ConcurrentHashMap.newKeySet();

  void addLost(Descriptor blob) {
    lost.add(blob.digest());
  }

  void addDamaged(Descriptor blob) {
    damaged.add(blob.digest());
  }

  boolean contains(Descriptor blob) {
    return lost.contains(blob.digest()) || isDamaged(blob);
  }

  boolean isDamaged(Descriptor blob) {
    return damaged.contains(blob.digest());
  }

  public int count() {
    return lost.size() + damaged.size();
  }
}

package dev.varve.sandbox.docker;

import dev.varve.format.oci.Digest;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Whose containers, images and volumes these are. Stores that share an engine never touch each
 * other's.
 *
 * @param sessionAlive tells a running build of this store from one that was killed
 */
public record Owner(String store, String session, Predicate<String> sessionAlive) {
  static final String STORE_LABEL = "dev.varve.store";
  static final String SESSION_LABEL = "dev.varve.session";

  /** The store's identity in characters that any engine accepts in a name. */
  String shortStore() {
    return Digest.of(store).brief();
  }

  /** The label of all that this store has in an engine. */
  Map<String, String> label() {
    return Map.of(STORE_LABEL, store);
  }
}

package dev.varve.input.resolve;

import dev.varve.format.oci.Json;
import dev.varve.input.seen.Dependencies;
import dev.varve.input.source.Sources;
import dev.varve.recipe.source.SourcePin;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.Optional;

/** Finds out what the addresses of {@code ADD} lead to. */
public record RemotePins(
    Store store, Downloads downloads, Sources sources, Network network, Dependencies seen) {
  /** What the Dockerfile itself says, if that is enough. */
  static Optional<SourcePin> stated(FileOrigin.Remote remote) {
    return remote instanceof FileOrigin.Checkout checkout
        ? Optional.of(SourcePin.of(checkout.git().ref())).filter(any -> !checkout.git().moves())
        : remote.checksum().map(SourcePin::of);
  }

  /** The last answer, if this store has had one. */
  Optional<SourcePin> remembered(FileOrigin.Remote remote) throws IOException {
    return store.note(note(remote)).map(bytes -> Json.read(bytes, SourcePin.class, "a note"));
  }

  /** A file is downloaded for that. */
  SourcePin lookUp(FileOrigin.Remote remote) throws IOException {
    seen.unknown();
    Optional<SourcePin> last = network.offline() ? remembered(remote) : Optional.empty();
    if (last.isPresent()) {
      return last.get();
    }
    SourcePin pin =
        remote instanceof FileOrigin.Checkout checkout
            ? sources.pin(checkout.git())
            : SourcePin.of(
                downloads.fetch(((FileOrigin.Download) remote).url()).digest().toString());
    store.putNote(note(remote), Json.bytes(pin));
    return pin;
  }

  private static String note(FileOrigin.Remote remote) {
    return "address " + remote.identity();
  }
}

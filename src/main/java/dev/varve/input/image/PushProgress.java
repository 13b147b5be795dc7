package dev.varve.input.image;

import dev.varve.format.oci.Descriptor;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Transfer;
import java.util.function.Consumer;

/** Tells of a pusher's progress in events. */
public record PushProgress(Consumer<Event> events) implements Pusher.Listener {
  @Override
  public void progress(Descriptor blob, long bytesSoFar) {
    if (bytesSoFar < blob.size()) {
      report(blob, bytesSoFar);
    }
  }

  @Override
  public void done(Descriptor blob, Transfer how) {
    if (how == Transfer.UPLOADED) {
      report(blob, blob.size());
    }
  }

  private void report(Descriptor blob, long done) {
    events.accept(new Event.Transfer("push " + blob.digest().brief(), done, blob.size()));
  }
}

package dev.varve.storage.progress;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;

/** Reports how much of a stream has been read. */
public final class MeteredStream extends FilterInputStream {
  private final String what;
  private final long total;
  private final Consumer<Event> events;
  private long done;

  public MeteredStream(InputStream in, String what, long total, Consumer<Event> events) {
    super(in);
    this.what = what;
    this.total = total;
    this.events = events;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    int count = in.read(buffer, offset, length);
    if (count > 0) {
      done += count;
      events.accept(new Event.Transfer(what, done, total));
    }
    return count;
  }
}

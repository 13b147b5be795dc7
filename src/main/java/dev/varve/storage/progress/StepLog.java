package dev.varve.storage.progress;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import dev.varve.BulkOutputStream;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.url.Url;
import dev.varve.storage.store.Store;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOFunction;

/** A step's output, with secrets masked: written to a file, and its end kept for errors. */
public final class StepLog extends BulkOutputStream {
  private static final int TAIL_LINES = 30;
  private static final int LONGEST_LINE = 1 << 20;
  private static final int LONGEST_SHOWN = 400;
  private static final String WARNING = "varve: warning: ";

  private final String layer;
  private final Path path;
  private final Store store;
  private final CappedLog file;
  private final List<String> masked;
  private final Consumer<Event> events;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final Deque<String> tail = new ArrayDeque<>();
  private final FirstErrors errors = new FirstErrors();
  private final Set<String> warnings = new LinkedHashSet<>();

  private StepLog(String layer, Store store, Collection<byte[]> secrets, Consumer<Event> events)
      throws IOException {
    this.layer = layer;
    this.store = store;
    this.path = store.log(layer);
    this.events = events;
    this.masked =
        secrets.stream()
            .flatMap(secret -> new String(secret, ISO_8859_1).lines())
            .map(String::strip)
            .filter(text -> !text.isEmpty())
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
    this.file = new CappedLog(path);
  }

  /** Does some work with a new log, and explains its failure from that. */
  public static <T> T around(
      String layer,
      Collection<byte[]> secrets,
      Store store,
      Consumer<Event> events,
      IOFunction<StepLog, T> work)
      throws IOException {
    try (StepLog log = new StepLog(layer, store, secrets, events)) {
      try {
        return work.apply(log);
      } catch (VarveException e) {
        throw log.explain(e);
      }
    }
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    for (int i = offset; i < offset + length; i++) {
      if (bytes[i] == '\n' || bytes[i] == '\r') {
        endLine();
      } else {
        line.write(bytes[i]);
      }
    }
    if (line.size() > LONGEST_LINE) {
      endLine();
    }
  }

  private void endLine() throws IOException {
    if (line.size() == 0) {
      return;
    }
    String raw = line.toString(ISO_8859_1);
    line.reset();
    for (String secret : masked) {
      raw = raw.replace(secret, "***");
    }
    raw = Url.redact(raw);
    try {
      file.append((raw + "\n").getBytes(ISO_8859_1));
    } catch (IOException e) {
      throw store.explain(e);
    }

    String text = new String(raw.getBytes(ISO_8859_1), UTF_8);
    if (text.startsWith(WARNING)) {
      warn(text.substring(WARNING.length()));
    }
    if (tail.size() == TAIL_LINES) {
      tail.remove();
    }
    String shown = Ascii.truncate(text, LONGEST_SHOWN, "...");
    tail.add(shown);
    errors.add(shown);
    events.accept(new Event.Output(layer, text));
  }

  public synchronized void warn(String text) {
    warnings.add(text);
  }

  public synchronized List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** A failure with its layer, its first errors, the end of its output, and its log. */
  private synchronized VarveException explain(VarveException failure) throws IOException {
    endLine();
    String message = layer + " failed: " + failure.getMessage();
    if (failure instanceof CheckException || tail.isEmpty()) {
      return failure instanceof InputException
          ? new InputException(message, failure)
          : new VarveException(message, failure);
    }
    return new VarveException(
        message
            + errors.quote(tail.size())
            + tail.stream().map(text -> "\n  | " + text).collect(joining())
            + errors.advice().map(text -> "\n" + text).orElse("")
            + (file.isWhole() ? "\nThe whole log is " : "\nThe log, without its middle, is ")
            + path,
        failure);
  }

  @Override
  public synchronized void close() throws IOException {
    try (file) {
      endLine();
    }
  }
}

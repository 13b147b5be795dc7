package dev.varve.builder.slim;

import static java.util.Objects.requireNonNull;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.gpu.elf.Cut;
import dev.varve.inspect.FileSpool;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Carries out several plans on one stream of entries, each into an output of its own. */
final class EntryCutter implements EntrySink, Closeable {
  /** Where one plan's entries go, and what has come of it. */
  static final class Output {
    private final CutPlan plan;
    private final EntrySink unchanged;
    private final EntrySink cut;
    private final List<Saving> savings = new ArrayList<>();
    private boolean changed;

    Output(CutPlan plan, EntrySink unchanged, EntrySink cut) {
      this.plan = plan;
      this.unchanged = unchanged;
      this.cut = cut;
      this.changed = !plan.dropped().isEmpty();
    }

    /** Those of the libraries. */
    List<Saving> savings() {
      return savings;
    }

    boolean changed() {
      return changed;
    }
  }

  private final List<Output> outputs;
  private final FileSpool spool;
  private final FileSpool bundles;

  EntryCutter(List<Output> outputs, Path scratch) throws IOException {
    this.outputs = outputs;
    this.spool = new FileSpool(scratch);
    this.bundles = new FileSpool(scratch);
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    List<Output> takers = outputs.stream().filter(output -> !output.plan.drops(entry)).toList();
    if (takers.isEmpty()) {
      return;
    }
    if (takers.size() == 1 && !takers.get(0).plan.cuts(entry)) {
      takers.get(0).unchanged.add(entry, body);
      return;
    }
    SeekableByteChannel file = spool.hold(body);
    for (Output output : takers) {
      if (!output.plan.cuts(entry) || !cut(entry, file, output)) {
        output.unchanged.add(
            entry, CloseShieldInputStream.wrap(Channels.newInputStream(file.position(0))));
      }
    }
  }

  /** Returns whether the output has got the file. */
  private boolean cut(Entry entry, SeekableByteChannel file, Output output) throws IOException {
    SeekableByteChannel scratch = bundles.hold(InputStream.nullInputStream());
    Cut cut =
        Cut.of(
            file,
            requireNonNull(output.plan.libraries().get(entry.name())),
            output.plan.wanted(),
            scratch);
    output.savings.add(
        new Saving(entry.name().toString(), entry.size(), cut.size(), cut.note().orElse(null)));
    if (cut.changed()) {
      output.changed = true;
      output.cut.add(entry.withSize(cut.size()), cut.open());
    }
    return cut.changed();
  }

  @Override
  public void close() throws IOException {
    try (spool) {
      bundles.close();
    }
  }
}

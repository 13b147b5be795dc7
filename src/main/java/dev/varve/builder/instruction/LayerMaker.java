package dev.varve.builder.instruction;

import com.google.common.collect.Maps;
import dev.varve.VarveException;
import dev.varve.builder.capture.SecretSearch;
import dev.varve.builder.capture.Secrets;
import dev.varve.builder.step.Task;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Slicing;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.packages.PackageFiles;
import dev.varve.inspect.FactFinder;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LinkerEffect;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.StepLog;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.io.function.IOFunction;

/** Turns the entries of an instruction's layer, which come with their times, into its record. */
public record LayerMaker(Packager packager, Secrets secrets, Consumer<Event> events) {
  /** Writes entries in order, each through {@code guard} on its way to the writer. */
  interface Writing {
    void into(UnaryOperator<EntrySink> guard, LayerWriter writer) throws IOException;
  }

  Store store() {
    return packager.store();
  }

  /** Does an instruction's work with a log, and names the instruction in a failure. */
  <T> T logged(Task task, IOFunction<StepLog, T> work) throws IOException {
    String line = StageStep.of(task.node()).summary(100);
    events.accept(new Event.Phase(task.name(), line));
    try {
      return StepLog.around(task.name(), secrets.given().values(), store(), events, work);
    } catch (VarveException e) {
      throw new VarveException(
          task.node().layer().position() + ": " + line + "\n" + e.getMessage(), e);
    }
  }

  /**
   * Writes a layer, whose parts may be plain tars yet.
   *
   * @param awaited whether a step could start on it before it has blobs
   * @param known the secrets that the instruction was given, which no file may hold
   */
  LayerRecord store(
      Task task,
      Set<Name> names,
      Slicing slicing,
      boolean awaited,
      Collection<String> known,
      StepLog log,
      Writing entries)
      throws IOException {
    SecretSearch search =
        new Secrets(Maps.filterKeys(secrets.given(), known::contains), List.of())
            .search(known, Optional.of(store().scratch()), "remove that file in the same RUN");
    try (FactFinder finder = new FactFinder(task.node().cacheFolders(), store().scratch());
        LayerWriter writer = packager.writer(slicing, awaited).keepingTimes()) {
      entries.into(sink -> withKeptAttributes(search.guard(finder.passingTo(sink))), writer);
      return LayerRecord.of(
          writer.finish(),
          finder.facts(),
          packager.packing(),
          store(),
          // As in Docker, ld.so.cache is a line's own affair.
          LinkerEffect.NONE,
          names.stream().anyMatch(PackageFiles::isDatabase),
          log.warnings());
    }
  }

  /** BuildKit's layers hold no extended attribute but a file's capabilities. */
  static Map<String, Bytes> keptAttributes(Entry entry) {
    return Maps.filterKeys(entry.xattrs(), "security.capability"::equals);
  }

  private static EntrySink withKeptAttributes(EntrySink sink) {
    return (entry, body) -> sink.add(entry.withXattrs(keptAttributes(entry)), body);
  }
}

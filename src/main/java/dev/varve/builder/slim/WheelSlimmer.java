package dev.varve.builder.slim;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.OutputFiles;
import dev.varve.Sizes;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Archives;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.ZipCopy;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.inspect.LayerIndex;
import dev.varve.storage.progress.Event;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Cuts a wheel down to some GPUs. Members that do not change are copied compressed. */
public final class WheelSlimmer {
  private static final int LONGEST_RECORD = 64 << 20;

  private final Path wheel;
  private final Path scratch;
  private final Consumer<Event> events;
  private final SurveyedLayers surveyed;
  private final Name record;
  private final long size;
  private byte[] oldRecord = new byte[0];

  /** Reads the wheel through once. */
  public WheelSlimmer(Path wheel, Path scratch, Consumer<Event> events) throws IOException {
    this.wheel = wheel;
    this.scratch = scratch;
    this.events = events;
    LayerIndex survey =
        LayerIndex.read(sink -> Archives.read(wheel, keepingRecord(sink)), List.of(), scratch);
    List<Name> records = survey.listing().files().stream().filter(WheelSlimmer::isRecord).toList();
    if (records.size() != 1) {
      throw new InputException(
          wheel + " is no wheel: it has " + records.size() + " files named *.dist-info/RECORD");
    }
    record = records.get(0);
    surveyed = new SurveyedLayers(List.of(survey));
    size = survey.listing().items().stream().mapToLong(item -> item.entry().size()).sum();
  }

  private static boolean isRecord(Name name) {
    return name.text().matches("[^/]+\\.dist-info/RECORD");
  }

  private EntrySink keepingRecord(EntrySink sink) {
    return (entry, body) -> {
      if (!isRecord(entry.name())) {
        sink.add(entry, body);
      } else if (entry.size() > LONGEST_RECORD) {
        throw new InputException(wheel + " has a RECORD of over " + Sizes.format(LONGEST_RECORD));
      } else {
        oldRecord = body.readAllBytes();
        sink.add(entry, new ByteArrayInputStream(oldRecord));
      }
    };
  }

  /** Fails for a GPU that the wheel has no code for. */
  public void require(Wanted wanted) {
    surveyed.require(wanted, wheel.toString());
  }

  /** Works out the savings, and writes the new wheel if there is an {@code output}. */
  public List<Saving> slim(Wanted wanted, Optional<Path> output) throws IOException {
    CutPlan plan = surveyed.plan(wanted).get(0);
    List<Saving> savings = new ArrayList<>(surveyed.notes(wanted));
    savings.addAll(plan.known());
    if (output.isEmpty()) {
      savings.addAll(
          cut(new EntryCutter.Output(plan, (entry, body) -> {}, (entry, body) -> {})).savings());
      return Saving.merged(savings);
    }
    Path made = Files.createTempFile(scratch, "slim", ".whl");
    try {
      EntryCutter.Output result = write(plan, made);
      savings.addAll(result.savings());
      Files.createDirectories(output.get().toAbsolutePath().getParent());
      OutputFiles.replace(output.get(), out -> Files.copy(result.changed() ? made : wheel, out));
    } finally {
      Files.delete(made);
    }
    return Saving.merged(savings);
  }

  private EntryCutter.Output write(CutPlan plan, Path file) throws IOException {
    WheelRecord rows = new WheelRecord(oldRecord);
    plan.dropped().forEach(rows::remove);
    Name origin = record.parent().resolve(Name.of("varve-slim.json"));
    try (ZipCopy zip = new ZipCopy(wheel, file)) {
      EntrySink keep =
          (entry, body) -> {
            // RECORD's signatures would no longer hold.
            if (!entry.name().text().matches(Pattern.quote(record.text()) + "(\\.jws|\\.p7s)?")
                && !entry.name().equals(origin)) {
              zip.keep(entry.name());
            }
          };
      EntrySink replace =
          (entry, body) -> {
            MessageDigest hasher = Digest.hasher();
            Name model = entry.name().equals(origin) ? record : entry.name();
            zip.write(entry.name(), model, entry.size(), new DigestInputStream(body, hasher));
            rows.put(entry.name(), hasher.digest(), entry.size());
          };
      EntryCutter.Output output = cut(new EntryCutter.Output(plan, keep, replace));
      String source = "sha256:" + MoreFiles.asByteSource(wheel).hash(Hashing.sha256());
      replace.addFile(
          origin.text(), Json.bytes(Map.of("source", source, "targets", plan.wanted().all())));
      byte[] listed = rows.bytes();
      zip.write(record, record, listed.length, new ByteArrayInputStream(listed));
      return output;
    }
  }

  private EntryCutter.Output cut(EntryCutter.Output output) throws IOException {
    AtomicLong done = new AtomicLong();
    String what = "cut " + wheel.getFileName();
    try (EntryCutter cutter = new EntryCutter(List.of(output), scratch)) {
      Archives.read(
          wheel,
          (entry, body) -> {
            cutter.add(entry, body);
            if (entry.size() > 0) {
              events.accept(new Event.Transfer(what, done.addAndGet(entry.size()), size));
            }
          });
    }
    return output;
  }
}

package dev.varve.slim;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.varve.elf.DeviceCode;
import dev.varve.inspect.Binary;
import dev.varve.inspect.LayerIndex;
import dev.varve.layer.Listing;
import dev.varve.oci.BlobSink;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.rocm.Target;
import dev.varve.rocm.Targets;
import dev.varve.tar.Entries;
import dev.varve.tar.Name;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one layer or wheel holds: its names, and the files that have device code or may have. */
record LayerSurvey(Listing listing, SortedMap<Name, DeviceCode.Finding> code) {
  /** As the cache holds it. */
  record Stored(
      @JsonProperty("listing") Descriptor listing, @JsonProperty("files") List<StoredFile> files) {
    LayerSurvey load(BlobSource blobs) throws IOException {
      SortedMap<Name, DeviceCode.Finding> code = new TreeMap<>();
      files.forEach(file -> code.put(Name.ofLatin1(file.name()), file.finding()));
      return new LayerSurvey(Listing.load(listing, blobs), code);
    }
  }

  /** The name holds one character for each byte. */
  record StoredFile(
      @JsonProperty("name") String name,
      @JsonProperty("bundles") Map<String, Integer> bundles,
      @JsonProperty("bytes") Map<String, Long> bytes,
      @JsonProperty("unknown") @Nullable String unknown) {
    static StoredFile of(Name name, DeviceCode.Finding finding) {
      Map<String, Integer> bundles = new HashMap<>();
      Map<String, Long> bytes = new HashMap<>();
      if (finding instanceof DeviceCode.Found found) {
        found.bundles().forEach((targets, count) -> bundles.put(targets.join(" "), count));
        found.bytes().forEach((target, size) -> bytes.put(target.toString(), size));
      }
      String unknown = finding instanceof DeviceCode.Unknown why ? why.reason() : null;
      return new StoredFile(name.latin1(), bundles, bytes, unknown);
    }

    DeviceCode.Finding finding() {
      Map<Targets, Integer> kinds = new HashMap<>();
      SortedMap<Target, Long> sizes = new TreeMap<>();
      bundles.forEach(
          (names, count) ->
              kinds.put(
                  new Targets(
                      Splitter.on(' ')
                          .omitEmptyStrings()
                          .splitToStream(names)
                          .map(Target::parse)
                          .toList()),
                  count));
      bytes.forEach((target, size) -> sizes.put(Target.parse(target), size));
      return unknown == null ? new DeviceCode.Found(kinds, sizes) : new DeviceCode.Unknown(unknown);
    }
  }

  static LayerSurvey read(Entries entries, Path scratch) throws IOException {
    LayerIndex index = LayerIndex.readWithDeviceCode(entries, scratch);
    SortedMap<Name, DeviceCode.Finding> code =
        new TreeMap<>(Maps.transformValues(index.facts().binaries(), Binary::code));
    code.values()
        .removeIf(one -> one instanceof DeviceCode.None || one instanceof DeviceCode.Standalone);
    return new LayerSurvey(index.listing(), code);
  }

  Stored save(BlobSink blobs) throws IOException {
    List<StoredFile> files = new ArrayList<>();
    code.forEach((name, finding) -> files.add(StoredFile.of(name, finding)));
    return new Stored(listing.save(blobs), files);
  }
}

package dev.varve.builder.repack;

import com.google.common.collect.Lists;
import dev.varve.Background;
import dev.varve.builder.capture.InheritedAcls;
import dev.varve.builder.rootfs.LayerLimit;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Parts;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.inspect.LayerScanner;
import dev.varve.inspect.ReadAhead;
import dev.varve.inspect.database.PackageOwners;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.MeteredStream;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Gives any image new layers, which hold its files by package.
 *
 * <p>Files keep their times. Those of folders and links differ from build to build, so the
 * packages' blobs have plain folders and no symbolic links, and a small last blob has the real
 * ones.
 */
public record Repacker(Packager packager, Consumer<Event> events) {
  /** Raise it when the same image is repacked to other blobs. */
  private static final int RULES = 1;

  private static final String ORIGIN = "varve repack";
  private static final String LAST = "folders and links";

  /** Leaves room for the layers of images that are built on the result. */
  private static final int MOST_BLOBS = 100;

  /** What may change the files on their way into the blobs. */
  public interface Edit {
    /** Gives what is to become of {@code files} to {@code sink}. */
    void apply(Entries files, EntrySink sink) throws IOException;
  }

  /** The files that go into the last blob, and the blobs of the others. */
  private record Division(Set<Name> dated, Slicing slicing) {}

  private record Repacked(List<Part> parts, List<String> doubts) {
    List<Descriptor> blobs() {
      return parts.stream().map(Part::blob).toList();
    }
  }

  /**
   * The blobs are cached, so an image that was repacked before is not read. It is known by the
   * digests of its blobs, since only those are checked.
   *
   * @param room how many bytes of the store may hold uncompressed layers meanwhile, which saves
   *     time
   */
  public Image repack(Image image, long room) throws IOException {
    Digest key =
        Cache.key(
            "repacked image",
            RULES,
            Lists.transform(image.manifest().layers(), Descriptor::digest),
            LayerRecord.packaging(packager.packing()));

    return assemble(
        image,
        packager
            .cache()
            .computeIfAbsent(key, Repacked.class, () -> read(image, room), Repacked::blobs));
  }

  /**
   * Repacks an image while its files are edited.
   *
   * @param keep accepts the names that the edit passes on
   */
  public Image repack(Image image, FlatImage flat, Predicate<Name> keep, Edit edit)
      throws IOException {
    return assemble(image, write(flat, keep, edit));
  }

  /** Reads an image and its binaries, to plan an edit. */
  public FlatImage survey(Image image) throws IOException {
    return new FlatImage(
        new Image(image.manifest(), image.config(), metered(image)),
        LayerScanner.Depth.BINARIES,
        packager.store().scratch());
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private Repacked read(Image image, long room) throws IOException {
    Path scratch = packager.store().scratch();
    BlobSource blobs = new InflatedCopies(metered(image), scratch, room);
    FlatImage flat =
        new FlatImage(
            new Image(image.manifest(), image.config(), blobs), LayerScanner.Depth.NAMES, scratch);

    Edit unchanged =
        (files, sink) -> {
          files.into(sink);
          // The copies go while the blobs wait for the disk. Closing the store removes any that
          // stay.
          Background.run("discard", () -> packager.store().discard(scratch));
        };
    return write(flat, name -> true, unchanged);
  }

  private BlobSource metered(Image image) {
    return blob ->
        new MeteredStream(
            image.blobs().open(blob), "read " + blob.digest().brief(), blob.size(), events);
  }

  private Division divide(FlatImage flat, Predicate<Name> keep) throws IOException {
    PackageOwners owners = flat.readOwners(packager.store().scratch());
    Set<Name> dated = InstallTimes.bearers(flat.listing(), owners::of);
    Predicate<Name> sliced = keep.and(name -> !dated.contains(name));
    return new Division(
        dated, Parts.slicing(flat.listing(), sliced, KernelFiles::slice, owners::of));
  }

  private Repacked write(FlatImage flat, Predicate<Name> keep, Edit edit) throws IOException {
    Division division = divide(flat, keep);
    Set<Name> dated = division.dated();
    Store store = packager.store();
    try (LayerWriter files =
            packager.writer(division.slicing(), /* awaited= */ false).keepingTimes().partsOnly();
        LayerWriter last =
            new LayerWriter(packager.packing(), Slicing.NONE, store).keepingTimes().partsOnly()) {
      InheritedAcls acls = new InheritedAcls();
      EntrySink both =
          (entry, body) -> {
            boolean folder = entry.type() == Entry.Type.DIRECTORY;
            if (folder) {
              files.addIfNeeded(Entry.directory(entry.name(), 0755));
            }
            if (folder || dated.contains(entry.name())) {
              last.add(acls.stated(entry), body);
            } else {
              files.add(entry, body);
            }
          };
      edit.apply(sink -> flat.into(sink, store.scratch()), both);
      List<Part> packages = packager.partBlobs().compressed(files.finishParts());
      List<List<Part>> fitted =
          new LayerLimit(packager).fit(List.of(packages, last.finishParts()), MOST_BLOBS);
      List<Part> parts = new ArrayList<>(fitted.get(0));
      fitted
          .get(1)
          .forEach(
              part ->
                  parts.add(
                      new Part(part.slice(), LAST, part.blob(), part.diffId(), part.tarSize())));
      return new Repacked(parts, flat.doubts());
    }
  }

  private Image assemble(Image image, Repacked repacked) throws IOException {
    repacked.doubts().forEach(doubt -> events.accept(new Event.Warning(doubt)));
    List<Part> parts = repacked.parts();
    ImageConfig config =
        image
            .config()
            .restacked(
                Lists.transform(parts, Part::diffId),
                ORIGIN,
                Lists.transform(parts, Repacker::describe));
    List<Descriptor> layers = repacked.blobs();
    Descriptor stored = packager.store().put(MediaTypes.CONFIG, config.bytes());
    BlobSource blobs = packager.blobs().readingAhead(layers);
    return new Image(
        image.manifest().withBlobs(stored, layers).withoutBase(),
        config,
        blob -> new ReadAhead(blobs.open(blob)));
  }

  private static String describe(Part part) {
    String what = part.group().isEmpty() ? "other files" : part.group();
    return part.slice().isEmpty() ? what : what + " for " + part.slice();
  }
}

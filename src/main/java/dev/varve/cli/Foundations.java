package dev.varve.cli;

import dev.varve.build.Builder;
import dev.varve.build.Outputs;
import dev.varve.build.Result;
import dev.varve.dockerfile.Foundation;
import dev.varve.layer.Layout;
import dev.varve.oci.Json;
import dev.varve.recipe.Base;
import dev.varve.recipe.ImageFile;
import dev.varve.recipe.LockFile;
import dev.varve.recipe.Overrides;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Gets an image file's base by building it with no layer on top, so that caches and lock apply. */
final class Foundations {
  private Foundations() {}

  static Foundation of(ImageFile file, Builder builder, Path scratch) throws IOException {
    Path path =
        Files.write(
            scratch.resolve("base.yaml"),
            Json.bytes(Map.of("base", written(file.base()), "layers", List.of())));
    Optional<LockFile.BaseLock> lock = LockFile.read(file.lockPath()).map(LockFile::base);
    if (lock.isPresent()) {
      new LockFile(lock.get(), new TreeMap<>()).write(LockFile.beside(path));
    }
    ImageFile bare = ImageFile.read(path, Overrides.NONE);
    Optional<String> name = name(file.base(), lock);
    Optional<Path> layout =
        name.isPresent() ? Optional.empty() : Optional.of(scratch.resolve("layout"));
    Result built =
        builder.build(
            bare,
            new Outputs(
                layout.map(folder -> new Outputs.Folder(folder, List.of("base"))),
                List.of(),
                List.of(),
                Optional.empty(),
                false));
    return new Foundation(
        name,
        layout.isPresent()
            ? Layout.read(layout.get(), Optional.empty())
            : built.image().orElseThrow(),
        builder
            .plan(bare)
            .system()
            .filter(system -> system.manager().isPresent() || file.system().isEmpty())
            .or(file::system));
  }

  private static Optional<String> name(Base base, Optional<LockFile.BaseLock> lock) {
    if (base instanceof Base.Registry image) {
      String reference = image.reference();
      return lock.filter(locked -> locked.source().equals(reference) && !reference.contains("@"))
          .map(LockFile.BaseLock::digest)
          .map(digest -> reference + "@" + digest)
          .or(() -> Optional.of(reference));
    }
    return base instanceof Base.Daemon image ? Optional.of(image.reference()) : Optional.empty();
  }

  private static Object written(Base base) {
    if (base instanceof Base.Registry image) {
      return image.reference();
    } else if (base instanceof Base.Daemon image) {
      return "docker-daemon:" + image.reference();
    } else if (base instanceof Base.Layout layout) {
      return "oci:" + layout.folder() + layout.tag().map(tag -> ":" + tag).orElse("");
    } else if (base instanceof Base.Archive archive) {
      return "docker-archive:" + archive.file();
    } else if (base instanceof Base.Rootfs rootfs) {
      return Map.of("rootfs", rootfs.file().toString());
    }
    Base.Bootstrap bootstrap = (Base.Bootstrap) base;
    return Map.of("bootstrap", bootstrap.suite(), "components", bootstrap.components());
  }
}

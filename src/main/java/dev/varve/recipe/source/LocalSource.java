package dev.varve.recipe.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A file, or a folder's contents less what the {@code .dockerignore}-style rules leave out.
 *
 * @param ignoreFile a file of more rules
 * @param dockerignore whether the nearest {@code .dockerignore} is followed
 * @param keepGit whether the folder's git history goes with it
 */
public record LocalSource(
    Path path,
    Optional<Path> ignoreFile,
    boolean dockerignore,
    List<String> ignore,
    boolean keepGit,
    String into)
    implements Source {
  /** In the source's folder, it lists what to leave out. */
  public static final String IGNORE_FILE = ".varveignore";

  @Override
  public String origin() {
    return "local files";
  }

  @Override
  public boolean isFetched() {
    return false;
  }

  @Override
  public boolean isOneFile() {
    return !Files.isDirectory(path);
  }

  @Override
  public ObjectNode json() {
    return Json.object().put("path", path.toString());
  }

  @Override
  public <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E {
    return visitor.local(this);
  }
}

package dev.varve.starter;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Detects a project's build system from the files in its folder.
 *
 * @param hip whether it holds device code
 */
record Survey(Optional<CMakeProject> cmake, Optional<PythonProject> python, boolean hip) {
  private static final int DEPTH = 5;

  static Survey of(Path folder) throws IOException {
    List<Path> files = new ArrayList<>();
    collect(folder, DEPTH, files);
    Optional<CMakeProject> cmake =
        Files.isRegularFile(folder.resolve("CMakeLists.txt"))
            ? Optional.of(CMakeProject.read(named(files, "CMakeLists\\.txt|.*\\.cmake")))
            : Optional.empty();
    Path pyproject = folder.resolve("pyproject.toml");
    Optional<PythonProject> python =
        Files.isRegularFile(pyproject)
            ? Optional.of(PythonProject.read(pyproject))
            : Optional.empty();
    // Many CMake projects have a pyproject.toml only for their linters.
    if (cmake.isPresent() && python.isPresent() && !python.get().isPackage()) {
      python = Optional.empty();
    }
    return new Survey(
        cmake,
        python,
        cmake.filter(CMakeProject::usesHip).isPresent() || !named(files, ".*\\.hip").isEmpty());
  }

  private static void collect(Path folder, int depth, List<Path> files) throws IOException {
    for (Path path : MoreFiles.listFiles(folder).stream().sorted().toList()) {
      if (Files.isRegularFile(path)) {
        files.add(path);
      } else if (depth > 1 && isSourceFolder(path)) {
        collect(path, depth - 1, files);
      }
    }
  }

  private static boolean isSourceFolder(Path path) {
    return Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)
        && Files.isReadable(path)
        && !path.getFileName().toString().startsWith(".")
        && Stream.of("CMakeCache.txt", "pyvenv.cfg").map(path::resolve).noneMatch(Files::exists);
  }

  private static List<Path> named(List<Path> files, String pattern) {
    return files.stream().filter(file -> file.getFileName().toString().matches(pattern)).toList();
  }
}

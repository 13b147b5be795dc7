package dev.varve.library;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** An image file in a workdir, and the options to build it with. */
record Trial(Workdir workdir, List<String> options) {
  Trial with(String... more) {
    return new Trial(workdir, Stream.concat(options.stream(), Stream.of(more)).toList());
  }

  Trial set(String... assignments) {
    return with(
        Stream.of(assignments).map(assignment -> "--set=" + assignment).toArray(String[]::new));
  }

  Workdir.Outcome build() {
    return workdir.build(options.toArray());
  }

  /** Builds it, and returns the lines that a script prints in the image. */
  List<String> run(String script) throws IOException {
    return workdir.inImage(script, options.toArray()).lines().toList();
  }
}

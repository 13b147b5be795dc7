package dev.varve.builder.instruction;

import dev.varve.testing.BusyboxBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.util.SortedMap;
import java.util.stream.Stream;

/** A user's folder with a Dockerfile, whose image {@code base} is {@link BusyboxBase}. */
record Project(Workdir workdir) {
  Project write(String dockerfile) throws IOException {
    workdir.write("app/Dockerfile", dockerfile);
    return this;
  }

  Workdir.Outcome varve(String command, Object... more) throws IOException {
    return workdir.varve(
        Stream.concat(
                Stream.of(
                    command,
                    workdir.path("app/Dockerfile"),
                    "--build-context=base=" + BusyboxBase.context()),
                Stream.of(more))
            .toArray());
  }

  Workdir.Outcome build(Object... more) throws IOException {
    return varve(
        "build",
        Stream.concat(Stream.of("--json", "--output", workdir.path("out")), Stream.of(more))
            .toArray());
  }

  /** Builds it, and describes each file and each setting. */
  SortedMap<String, String> facts(Object... more) throws IOException {
    build(more).succeeded();
    return ImageFacts.of(workdir.path("out"), workdir.path(""));
  }

  /** The text of a file of the image that it builds. */
  String built(String path, Object... more) throws IOException {
    return facts(more).get(path).replaceFirst("FILE \\S+ \\S+ ", "");
  }

  void shell(String script) throws IOException {
    workdir.run("sh", "-ec", "cd app; " + script).succeeded();
  }
}

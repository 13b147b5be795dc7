package dev.varve.builder.pipeline;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a new store and a runner in memory. */
abstract class OnMemoryRunner {
  MemoryBuilds builds;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    builds = new MemoryBuilds(folder);
  }

  @AfterEach
  void close() throws IOException {
    builds.close();
  }
}

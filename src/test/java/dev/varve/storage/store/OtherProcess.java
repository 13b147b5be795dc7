package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;

/** A second JVM that uses a store, and says on its output how far it has come. */
final class OtherProcess implements AutoCloseable {
  private final Process process;
  private final BufferedReader output;

  OtherProcess(List<String> launcher, String role, Path root) throws IOException {
    List<String> command = new ArrayList<>(launcher);
    command.addAll(
        List.of(
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            OtherProcess.class.getName(),
            role,
            root.toString()));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    output = process.inputReader(UTF_8);
  }

  OtherProcess(String role, Path root) throws IOException {
    this(List.of(), role, root);
  }

  String nextLine() throws IOException {
    return output.readLine();
  }

  /** Sends SIGKILL. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }

  static byte[] sample(int number) {
    byte[] bytes = new byte[200_000];
    new Random(number).nextBytes(bytes);
    return bytes;
  }

  public static void main(String[] arguments) throws Exception {
    Path root = Path.of(arguments[1]);
    switch (arguments[0]) {
      case "hold" -> hold(Store.open(root));
      case "cross" -> cross(Store.open(root));
      case "write" -> write(Store.open(root), Integer.MAX_VALUE);
      case "fill" -> fill(root);
      case "collect" -> collect(root);
      case "mount" -> closeOverMount(root);
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static void hold(Store store) throws IOException {
    store.lock(Digest.of("a"));
    store.begin().write(sample(0));
    Files.writeString(store.scratch().resolve("work"), "half done");
    System.out.println(store.session());
    System.in.read();
  }

  private static void cross(Store store) throws IOException {
    Closeable first = store.lock(Digest.of("b"));
    try (first) {
      System.out.println("holding b");
      store.lock(Digest.of("a")).close();
    }
    System.out.println("done");
  }

  private static void write(Store store, int count) throws IOException {
    for (int i = 0; i < count; i++) {
      Descriptor blob = store.put(MediaTypes.BYTES, sample(i));
      store.putRecord(Digest.of("key " + i), Manifest.image(blob, List.of()));
      if (count == Integer.MAX_VALUE) {
        System.out.println(i);
      }
    }
  }

  private static void fill(Path root) throws IOException {
    try (Store store = Store.open(root)) {
      write(store, 1000);
    } catch (StoreFullException e) {
      System.out.println(e.getMessage());
    }
    Collector.collect(root, OptionalLong.of(0), Optional.empty(), false);
    try (Store store = Store.open(root)) {
      System.out.println("works again: " + store.has(store.put(MediaTypes.BYTES, sample(0))));
    }
  }

  private static void collect(Path root) throws IOException {
    try {
      System.out.println(Collector.collect(root, OptionalLong.of(0), Optional.empty(), false));
    } catch (VarveException e) {
      System.out.println(e.getMessage());
    }
  }

  private static void closeOverMount(Path root) throws IOException, InterruptedException {
    try (Store store = Store.open(root)) {
      Path point = Files.createDirectory(store.scratch().resolve("mount point"));
      String outside = root.resolveSibling("outside").toString();
      int code = new ProcessBuilder("mount", "--bind", outside, point.toString()).start().waitFor();
      System.out.println("mount ended with " + code);
    }
    System.out.println("closed");
  }
}

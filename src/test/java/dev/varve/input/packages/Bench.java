package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.format.tar.Name;
import dev.varve.input.image.ImageSources;
import dev.varve.input.packages.Installer.Tools;
import dev.varve.input.seen.Dependencies;
import dev.varve.input.source.OwnFiles;
import dev.varve.input.source.SigningKeys;
import dev.varve.input.source.Sources;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Shell;
import dev.varve.sandbox.docker.Container;
import dev.varve.sandbox.docker.Engine;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.net.Downloader;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import dev.varve.testing.TestEngine;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a build lends a package manager: an empty store, containers and a log. */
final class Bench implements Closeable {
  private static final Map<String, String> ENV =
      Map.of(
          "HOME", "/root",
          "LC_ALL", "C.UTF-8",
          "PATH", "/usr/local/bin:/usr/sbin:/usr/bin",
          "SOURCE_DATE_EPOCH", Long.toString(Varve.EPOCH.getEpochSecond()));

  private final ByteArrayOutputStream log = new ByteArrayOutputStream();
  private final Store store;
  private final Engines engines;

  /** Something done in a container. */
  interface Work {
    void run() throws IOException;
  }

  Bench(Path folder) throws IOException {
    store = Store.open(folder);
    engines = TestEngine.engines();
  }

  Engine engine() throws IOException {
    return engines.get();
  }

  Tools tools(String... mirrors) {
    return tools(
        new Network(Mirrors.parse(List.of(mirrors)), System.getenv(), List.of(), false, true));
  }

  Tools offlineTools() {
    return tools(new Network(Mirrors.NONE, Map.of(), List.of(), true, false));
  }

  private Tools tools(Network network) {
    Downloads downloads = new Downloads(store, new Downloader(network));
    Sources sources =
        new Sources(
            store,
            downloads,
            network,
            new ImageSources(store, null, null, false),
            new OwnFiles(Path.of("image.yaml"), Optional.empty()),
            new Dependencies(),
            warning -> {});
    return new Tools(store, downloads, new SigningKeys(store, downloads), network, sources);
  }

  Shell online(String image) throws IOException {
    Container container =
        engine().start(new SandboxSpec(image, true, Map.of(), List.of(), List.of()));
    Map<String, String> env = new HashMap<>(ENV);
    env.putAll(NetworkAccess.grant(tools().network(), container));
    return new Shell(container, env, log);
  }

  Shell offline(String image) throws IOException {
    return new Shell(engine().start(SandboxSpec.of(image)), ENV, log);
  }

  String log() {
    return log.toString(UTF_8);
  }

  static String run(Shell shell, String script) throws IOException {
    Command command =
        new Command(List.of("bash", "-euo", "pipefail", "-c", script), shell.env(), "/");
    return new String(shell.sandbox().output(command), UTF_8).strip();
  }

  /**
   * The hash and path of each file that some work adds to a layer. It waits first, so that no two
   * calls fall in one second, which is the least that a package manager's clock tells apart.
   */
  static List<String> written(Shell shell, Work work) throws IOException {
    run(shell, "mkdir -p /varve; touch /varve/before; sleep 1");
    work.run();
    return run(
            shell,
            "find / -xdev -path /varve -prune -o -type f -cnewer /varve/before -exec sha256sum {} + | sort -k2")
        .lines()
        .filter(line -> !line.matches(".* /etc/(hostname|hosts|resolv.conf)")) // the engine's
        .filter(line -> !PackageFiles.litter().matches(Name.of(line.substring(line.indexOf('/')))))
        .toList();
  }

  @Override
  public void close() throws IOException {
    try (store) {
      engines.close();
    }
  }
}

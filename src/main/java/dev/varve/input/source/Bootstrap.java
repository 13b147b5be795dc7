package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Programs;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.format.tar.TarWriter;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.SourceUrls;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.HostCommands;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Makes a Debian base with no registry. Choosing the packages and installing them are apart, so
 * that a build gives the same bytes whether it is locked, unlocked or offline.
 */
public record Bootstrap(Store store, Downloads downloads, Network network) {
  private static final String SYSTEM_PATH =
      "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  private static final Path KEYRING = Path.of("/usr/share/keyrings/debian-archive-keyring.gpg");

  /** As gpgv and Sequoia say it. */
  private static final Pattern UNKNOWN_KEY = Pattern.compile("NO_PUBKEY|Missing key");

  private static final Map<String, String> ENVIRONMENT =
      Map.ofEntries(
          Map.entry("PATH", SYSTEM_PATH),
          Map.entry("LC_ALL", "C.UTF-8"),
          Map.entry("TZ", "UTC"),
          Map.entry("SOURCE_DATE_EPOCH", Long.toString(Varve.EPOCH.getEpochSecond())));

  /** The lines of the base's sources list, and its packages. Neither names a mirror. */
  public record Resolved(List<String> aptSources, List<Pin> pins) {
    public Resolved {
      aptSources = List.copyOf(aptSources);
      pins = List.copyOf(pins);
    }
  }

  /** Pins the essential packages and apt from the signed indexes, and downloads none of them. */
  public Resolved resolve(Base.Bootstrap base, OutputStream log) throws IOException {
    return resolve(base, KEYRING, log);
  }

  Resolved resolve(Base.Bootstrap base, Path hostKeys, OutputStream log) throws IOException {
    requireMmdebstrap();
    try (HostCommands workspace = new HostCommands(store)) {
      List<AptSource> sources = defaultSources(base, workspace, log);
      List<Pin> pins =
          listPackages(base, sources, hostKeys, workspace, log).stream()
              .map(line -> AptSource.pin(line, sources, network.mirrors()))
              .sorted(Comparator.comparing(Pin::name))
              .toList();
      return new Resolved(sources.stream().map(AptSource::line).toList(), pins);
    }
  }

  /** Installs the pinned packages, and gives the system's entries in name order. */
  public void build(Base.Bootstrap base, Resolved resolved, EntrySink sink, OutputStream log)
      throws IOException {
    requireMmdebstrap();
    downloads.fetchAll(resolved.pins);
    try (HostCommands workspace = new HostCommands(store)) {
      Path packages = workspace.write("packages.tar", out -> pack(resolved.pins, out));
      Path temporary = Files.createDirectory(workspace.folder().resolve("tmp"));
      String unpack = Varve.resource(Bootstrap.class, "bootstrap-unpack.sh");
      String install = Varve.resource(Bootstrap.class, "bootstrap-install.sh");
      List<String> command =
          script("bootstrap.sh", temporary.toString(), base.suite(), unpack, install);
      HostCommands.Outcome outcome = workspace.run(command, ENVIRONMENT, packages);
      Path system = output(outcome, "cannot bootstrap " + base.suite(), log);
      try (InputStream tar = Files.newInputStream(system)) {
        TarReader.readPlain(tar, new BaseFilter(resolved.aptSources, sink));
      }
    }
  }

  static List<AptSource> defaultSources(
      Base.Bootstrap base, HostCommands workspace, OutputStream log) throws IOException {
    String components = base.components().isEmpty() ? "main" : String.join(",", base.components());
    HostCommands.Outcome outcome =
        workspace.run(script("default-sources.sh", "empty", base.suite(), components), ENVIRONMENT);
    return AptSource.parse(
        Files.readString(output(outcome, "mmdebstrap has no sources for " + base.suite(), log)));
  }

  /** The host's keys are tried first. They may be older than the suite, as Ubuntu 22.04's are. */
  private List<String> listPackages(
      Base.Bootstrap base,
      List<AptSource> sources,
      Path hostKeys,
      HostCommands workspace,
      OutputStream log)
      throws IOException {
    String failure = "cannot list the packages of " + base.suite();
    if (Files.exists(hostKeys)) {
      HostCommands.Outcome outcome =
          askApt("packages", base, sources, "[signed-by=" + hostKeys + "] ", workspace);
      if (outcome.succeeded() || !UNKNOWN_KEY.matcher(outcome.errors()).find()) {
        return Files.readAllLines(output(outcome, failure, log));
      }
    }
    // Not by signed-by, which takes no path with a space.
    Path trusted = Files.createDirectories(workspace.folder().resolve("etc/apt/trusted.gpg.d"));
    Files.write(trusted.resolve("debian.asc"), pinnedKeys(base, sources.get(0), log));
    return Files.readAllLines(
        output(askApt("packages", base, sources, "", workspace), failure, log));
  }

  /**
   * Takes the pinned keys out of the archive's own keyring package. Nothing else in that download
   * is trusted, so it has a folder of its own.
   */
  private byte[] pinnedKeys(Base.Bootstrap base, AptSource archive, OutputStream log)
      throws IOException {
    try (HostCommands untrusted = new HostCommands(store)) {
      HostCommands.Outcome outcome =
          askApt("keyring", base, List.of(archive), "[trusted=yes] ", untrusted);
      Path keyring = output(outcome, "cannot get the signing keys of " + base.suite(), log);
      List<String> pinned =
          Varve.table(Bootstrap.class, "debian-keys.txt").stream().map(row -> row.get(0)).toList();
      KeyFile keys =
          KeyFile.parse(Files.readAllBytes(keyring), "the archive's keyring").only(pinned);
      if (keys.fingerprints().isEmpty()) {
        throw new VarveException(
            "%s is not signed by a key that the host or Varve knows; check the mirror, or update the host's debian-archive-keyring"
                .formatted(base.suite()));
      }
      return keys.armoured();
    }
  }

  private HostCommands.Outcome askApt(
      String question,
      Base.Bootstrap base,
      List<AptSource> sources,
      String trust,
      HostCommands workspace)
      throws IOException {
    StringBuilder list = new StringBuilder();
    for (AptSource source : sources) {
      if (!SourceUrls.isLocal(network.mirrors().apply(source.url()))) {
        network.requireOnline("choosing the packages of an unlocked " + base.suite() + " base");
      }
      list.append(source.line(network.mirrors(), trust)).append('\n');
    }
    workspace.write("sources.list", out -> out.write(list.toString().getBytes(UTF_8)));

    List<String> command = script("resolve-base.sh", question);
    command.add("-oAcquire::Check-Valid-Until=" + !network.allowExpired());
    workspace
        .certificates(network)
        .ifPresent(pem -> command.add("-oAcquire::https::CaInfo=" + pem));
    Map<String, String> environment = new HashMap<>(ENVIRONMENT);
    environment.putAll(network.proxyEnvironment());
    return workspace.run(command, environment);
  }

  private void pack(List<Pin> pins, OutputStream out) throws IOException {
    try (TarWriter tar = new TarWriter(out)) {
      for (Pin pin : pins) {
        tar.addFile(Name.of(pin.name() + ".deb"), 0644, downloads.file(pin.url(), pin.sha256()));
      }
    }
  }

  private static void requireMmdebstrap() {
    if (new Programs(Map.of("PATH", SYSTEM_PATH)).find("mmdebstrap").isEmpty()) {
      throw new VarveException(
          "a bootstrapped base needs mmdebstrap; on Debian or Ubuntu run:"
              + " apt-get install mmdebstrap debian-archive-keyring uidmap");
    }
  }

  private static List<String> script(String name, String... arguments) {
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", Varve.resource(Bootstrap.class, name), name));
    command.addAll(List.of(arguments));
    return command;
  }

  private static Path output(HostCommands.Outcome outcome, String failure, OutputStream log)
      throws IOException {
    log.write(outcome.errors().getBytes(UTF_8));
    if (!outcome.succeeded()) {
      throw new VarveException(failure + advice(outcome.errors()) + outcome.cause());
    }
    return outcome.output();
  }

  private static String advice(String errors) {
    if (errors.contains("is expired")) {
      return "; if the mirror is a snapshot, add --allow-expired:";
    }
    if (errors.contains("is not signed")) {
      return "; is the host's debian-archive-keyring recent enough for it?";
    }
    if (Pattern.compile("(?m)^E: .*(unshare|newuidmap|subuid)").matcher(errors).find()) {
      return "; run as root, or install uidmap and allow this user to make user namespaces:";
    }
    return ":";
  }
}

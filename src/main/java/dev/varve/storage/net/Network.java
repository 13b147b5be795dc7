package dev.varve.storage.net;

import dev.varve.VarveException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run's network settings (mirrors, proxies, CA certificates, offline mode, retries) and its
 * connection pool. None of it may affect a key, a lock or a layer.
 */
public final class Network {
  private record Settings(
      Mirrors mirrors, Proxies proxies, boolean offline, boolean allowExpired, RetryPolicy retry) {}

  private final Settings settings;
  private final Authorities authorities;
  private final Optional<ClientCertificate> identity;
  private final Set<String> answered = ConcurrentHashMap.newKeySet();
  private @Nullable ApacheClient client;

  public Network(
      Mirrors mirrors, Map<String, String> host, List<Path> cas, boolean offline, boolean expired) {
    this(mirrors, host, cas, offline, expired, RetryPolicy.DEFAULT);
  }

  public Network(
      Mirrors mirrors,
      Map<String, String> hostEnvironment,
      List<Path> caFiles,
      boolean offline,
      boolean allowExpired,
      RetryPolicy retryPolicy) {
    List<Path> files = new ArrayList<>(caFiles);
    String bundle = hostEnvironment.getOrDefault("SSL_CERT_FILE", "");
    if (!bundle.isEmpty()) {
      files.add(Path.of(bundle));
    }
    this.settings =
        new Settings(mirrors, new Proxies(hostEnvironment), offline, allowExpired, retryPolicy);
    this.authorities = new Authorities(List.copyOf(files));
    this.identity = Optional.empty();
  }

  private Network(
      Settings settings, Authorities authorities, Optional<ClientCertificate> identity) {
    this.settings = settings;
    this.authorities = authorities;
    this.identity = identity;
  }

  /** These settings with more certificates, and connections of their own. */
  public Network with(List<Path> caFiles, Optional<ClientCertificate> client) {
    List<Path> all = Stream.concat(authorities.files().stream(), caFiles.stream()).toList();
    return new Network(settings, new Authorities(all), client);
  }

  public Mirrors mirrors() {
    return settings.mirrors;
  }

  public boolean offline() {
    return settings.offline;
  }

  /** Whether apt may use an index that is past its Valid-Until, as a snapshot mirror's are. */
  public boolean allowExpired() {
    return settings.allowExpired;
  }

  public RetryPolicy retryPolicy() {
    return settings.retry;
  }

  void noteAnswer(URI uri) {
    answered.add(hostAndPort(uri));
  }

  /** Whether the server has answered any request of this run, and so is known to exist. */
  boolean hasAnswered(URI uri) {
    return answered.contains(hostAndPort(uri));
  }

  private static String hostAndPort(URI uri) {
    return Hosts.of(uri) + ":" + Hosts.port(uri);
  }

  /** The host's proxy variables, in both lower and upper case since tools disagree. */
  public Map<String, String> proxyEnvironment() {
    return settings.proxies.variables();
  }

  /** The proxy, with its user and password if any, that {@code target} is reached through. */
  Optional<URI> proxy(URI target) {
    return settings.proxies.of(target);
  }

  /** The certificates of {@code --ca-cert} and {@code SSL_CERT_FILE}, as PEM. */
  public Optional<byte[]> extraCertificates() {
    return authorities.files().isEmpty() ? Optional.empty() : Optional.of(authorities.pem());
  }

  /** Loads the classes of the HTTP client, which takes a tenth of a second. */
  public static void loadAhead() {
    new Network(Mirrors.NONE, Map.of(), List.of(), true, false).client();
  }

  synchronized ApacheClient client() {
    if (client == null) {
      client = new ApacheClient(() -> authorities.context(identity), settings.retry.stall());
    }
    return client;
  }

  /** Fails under {@code --offline}; {@code what} names the thing or the act that needs the net. */
  public void requireOnline(String what) {
    if (settings.offline) {
      throw new VarveException(
          what + " needs the network, which --offline forbids; run once without --offline");
    }
  }
}

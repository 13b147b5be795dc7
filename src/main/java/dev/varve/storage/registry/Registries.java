package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.InputException;
import dev.varve.format.oci.Json;
import dev.varve.storage.net.Hosts;
import dev.varve.storage.net.Http;
import dev.varve.storage.net.Network;
import dev.varve.storage.net.RetryPolicy;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The registry clients of a run, with shared connections. Opening one sends nothing. */
public final class Registries implements Closeable {
  private static final String API = "/v2/";

  private final Network network;
  private final Set<String> insecure;
  private final Credentials credentials;
  private final CertificateFolders certificates;
  private final Consumer<String> warnings;
  private final Map<String, Server> servers = new HashMap<>();
  private final Map<String, Repository> repositories = new HashMap<>();
  private volatile RetryPolicy retryPolicy;

  /** {@code insecure} holds the HOST or HOST:PORT of registries that may speak plain HTTP. */
  public Registries(
      Network network,
      Set<String> insecure,
      Map<String, String> hostEnvironment,
      Consumer<String> warnings) {
    this.network = network;
    this.insecure = Set.copyOf(insecure);
    this.credentials = new Credentials(hostEnvironment, warnings);
    this.certificates = new CertificateFolders(hostEnvironment);
    this.warnings = warnings;
    this.retryPolicy = network.retryPolicy();
  }

  /** From now on, waits for a registry that is away. */
  public void waitWith(RetryPolicy.Patience patience) {
    retryPolicy = network.retryPolicy().with(patience);
  }

  /** The repository that {@code reference} is in; its tag or digest plays no part. */
  public synchronized Repository open(Reference reference) {
    return repositories.computeIfAbsent(
        reference.name(),
        name -> {
          Access origin = origin(reference);
          Access reads = mirror(reference).orElse(origin);
          return new Repository(reference, reads, origin.toPush(), () -> retryPolicy, warnings);
        });
  }

  /** A Docker {@code config.json} with the credentials for these repositories, and no others. */
  public byte[] dockerConfig(List<Reference> references) throws IOException {
    Map<String, Object> auths = new HashMap<>();
    for (Reference reference : references) {
      for (Credential found :
          credentials.find(reference.registry(), reference.repository()).stream().toList()) {
        byte[] pair = (found.user() + ":" + found.secret()).getBytes(UTF_8);
        var auth = Map.of("auth", Base64.getEncoder().encodeToString(pair));
        auths.putIfAbsent(
            reference.registry(),
            found.isIdentityToken() ? Map.of("identitytoken", found.secret()) : auth);
      }
    }
    return Json.bytes(Map.of("auths", auths));
  }

  /** Whether reads of that repository go elsewhere than its writes. */
  public synchronized boolean isMirrored(Reference reference) {
    return mirror(reference).isPresent();
  }

  private Access origin(Reference reference) {
    URI secure = URI.create("https://" + reference.host());
    boolean plain =
        Hosts.isLoopback(secure)
            || insecure.contains(reference.registry())
            || insecure.contains(secure.getHost());
    String address = (plain ? "http://" : "https://") + reference.host();
    return Access.toPull(server(address, reference.registry()), reference.repository());
  }

  private Optional<Access> mirror(Reference reference) {
    for (String host : List.of(reference.registry(), reference.host())) {
      String original = "https://" + host + API + reference.repository();
      String mirrored = network.mirrors().apply(original);
      if (mirrored.equals(original)) {
        continue;
      }
      Matcher parts =
          Pattern.compile("(https?://([\\w.:\\[\\]-]+)[\\w./-]*?)/v2/(.+)").matcher(mirrored);
      if (!parts.matches()) {
        throw new InputException(
            "--mirror turns %s into %s; expected http(s)://HOST/v2/NAME, without a password"
                .formatted(original, mirrored.replaceFirst("://[^/]*@", "://")));
      }
      return Optional.of(Access.toPull(server(parts.group(1), parts.group(2)), parts.group(3)));
    }
    return Optional.empty();
  }

  private Server server(String address, String registry) {
    return servers.computeIfAbsent(
        address,
        unused -> {
          Http http = new Http(certificates.addTo(network, registry));
          return new Server(URI.create(address), new Login(registry, credentials, http), http);
        });
  }

  /** Forgets every token. The connections belong to the {@link Network}. */
  @Override
  public synchronized void close() {
    repositories.clear();
    servers.clear();
  }
}

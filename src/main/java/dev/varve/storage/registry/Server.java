package dev.varve.storage.registry;

import dev.varve.Content;
import dev.varve.format.oci.Manifest;
import dev.varve.storage.net.Failures;
import dev.varve.storage.net.Hosts;
import dev.varve.storage.net.Http;
import dev.varve.storage.net.Reply;
import dev.varve.storage.net.TransientException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A registry endpoint: pings /v2/ to choose HTTP or HTTPS, and sends authorized requests. */
final class Server {
  private final URI address;
  private final Login login;
  private final Http http;
  private final UploadSlots uploads = new UploadSlots();
  private @Nullable URI root;

  /** An http {@code address} is tried as such first, and with TLS if the server insists. */
  Server(URI address, Login login, Http http) {
    this.address = address;
    this.login = login;
    this.http = http;
  }

  /**
   * The address that ends in {@code /v2/}. Asking for it brings the challenge too, so that no later
   * request goes out anonymously: some registries would answer 404 for a private repository.
   */
  synchronized URI root() throws IOException {
    if (root == null) {
      URI named = URI.create(address + "/v2/");
      Reply reply = Hosts.isSecure(named) ? ping(named) : pingEitherWay(named);
      if (reply.isTransient()) {
        throw RegistryError.of(reply, "reach " + Hosts.printable(named), "");
      }
      root = Hosts.isSecure(reply.uri()) ? withTls(named) : named;
      if (Hosts.sameOrigin(reply.uri(), root)) {
        login.challenged(reply, Optional.empty());
      }
    }
    return root;
  }

  private Reply pingEitherWay(URI plain) throws IOException {
    IOException plainFailure;
    try {
      Reply reply = ping(plain);
      // Go's and nginx's TLS listeners answer plain HTTP with a 400; others just hang up.
      if (reply.status() != 400) {
        return reply;
      }
      plainFailure = RegistryError.of(reply, "reach " + Hosts.printable(plain), "");
    } catch (TransientException e) {
      plainFailure = e;
    }
    try {
      return ping(withTls(plain));
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      throw Failures.isUntrusted(e) ? e : plainFailure;
    }
  }

  private Reply ping(URI uri) throws IOException {
    try (Reply reply = http.send("GET", uri, Map.of())) {
      byte[] body = reply.body().readNBytes(Manifest.MAX_SIZE);
      return new Reply(
          reply.uri(), reply.status(), reply.headers(), new ByteArrayInputStream(body));
    }
  }

  private static URI withTls(URI uri) {
    return URI.create(uri.toString().replaceFirst("^http:", "https:"));
  }

  /** Sends a request, and once more if its token or its password has expired and is renewed. */
  Reply send(
      String method,
      URI uri,
      Map<String, String> headers,
      @Nullable Content body,
      List<TokenScope> scopes)
      throws IOException {
    URI own = root();
    if (!Hosts.sameOrigin(uri, own)) {
      return http.send(method, uri, headers, body);
    }
    Optional<String> first = login.authorization(own, scopes);
    Reply reply = http.send(method, uri, with(headers, first), body);
    // A challenge from wherever a redirect led must not decide where the password goes.
    if (!RegistryError.isDenial(reply.status()) || !Hosts.sameOrigin(reply.uri(), own)) {
      return reply;
    }
    if (reply.status() == 401) {
      login.challenged(reply, first);
    } else {
      login.forbidden(scopes);
    }
    Optional<String> second = login.authorization(own, scopes);
    return second.equals(first) ? reply : http.send(method, uri, with(headers, second), body);
  }

  private static Map<String, String> with(
      Map<String, String> headers, Optional<String> authorization) {
    Map<String, String> all = new HashMap<>(headers);
    authorization.ifPresent(value -> all.put("Authorization", value));
    return all;
  }

  boolean knowsUser() {
    return login.knowsUser();
  }

  UploadSlots uploads() {
    return uploads;
  }

  /** The exception for an unwanted reply, with advice if it is about credentials. */
  IOException failure(Reply reply, String attempted) throws IOException {
    return RegistryError.of(reply, attempted, login.advice(reply));
  }
}

package dev.varve.storage.net;

import dev.varve.InputException;
import dev.varve.format.url.Url;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.GZIPInputStream;

/** Downloads files by URL, with mirrors, retries and resuming. The caller checks their hashes. */
public final class Downloader {
  private final Network network;
  private final Http http;
  private final boolean decodes;

  public Downloader(Network network) {
    this(network, false);
  }

  /**
   * With {@code decodes}, a reply's {@code Content-Encoding: gzip} is undone, as Docker does and
   * curl does not.
   */
  public Downloader(Network network, boolean decodes) {
    this.network = network;
    this.decodes = decodes;
    this.http = new Http(network);
  }

  /** Opens an http, https or file URL, at its mirror if it has one. Files work offline too. */
  public InputStream open(String url) throws IOException {
    Url address = Url.of(network.mirrors().apply(url));
    Optional<Path> file = file(address.toString());
    if (file.isPresent()) {
      return Files.newInputStream(file.get());
    }
    URI uri = parse(address.toString());
    ResumingStream body =
        new ResumingStream(
            network.retryPolicy(), headers -> get(uri, address.authorization(), headers));
    return decodes && body.header("Content-Encoding").filter("gzip"::equalsIgnoreCase).isPresent()
        ? new GZIPInputStream(body)
        : body;
  }

  /** The file of this machine that an address names, if it is a {@code file:} URL. */
  public static Optional<Path> file(String url) {
    return url.startsWith("file:") ? Optional.of(Path.of(parse(url).getPath())) : Optional.empty();
  }

  private Reply get(URI uri, Optional<String> authorization, Map<String, String> headers)
      throws IOException {
    Map<String, String> sent = new HashMap<>(headers);
    authorization.ifPresent(value -> sent.put("Authorization", value));
    Reply reply = http.send("GET", uri, sent);
    if (!reply.isSuccess()) {
      throw reply.failure("cannot download " + Hosts.printable(uri) + ": HTTP " + reply.status());
    }
    return reply;
  }

  private static URI parse(String url) {
    String expected = "'" + Url.mask(url) + "' is not an http, https or file URL";
    try {
      URI uri = new URI(url);
      boolean valid =
          switch (Objects.requireNonNullElse(uri.getScheme(), "")) {
            case "http", "https" -> uri.getHost() != null;
            case "file" -> uri.getPath() != null && uri.getAuthority() == null;
            default -> false;
          };
      if (!valid) {
        throw new InputException(expected);
      }
      return uri;
    } catch (URISyntaxException e) {
      throw new InputException(expected + ": " + e.getReason());
    }
  }
}

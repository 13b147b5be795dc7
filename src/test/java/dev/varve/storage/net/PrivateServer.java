package dev.varve.storage.net;

import dev.varve.format.url.Url;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Request;
import dev.varve.testing.FaultyServer.Response;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;

/** Serves what lies below another URL, to those who know the password. */
public final class PrivateServer implements AutoCloseable {
  private final FaultyServer server;
  private final String upstream;
  private volatile String credentials = "";

  /** {@code upstream} is an http or file URL that ends in a slash. */
  public PrivateServer(String upstream) throws IOException {
    this.upstream = upstream;
    this.server = new FaultyServer(this::serve);
  }

  /** Accepts only this {@code USER:PASSWORD} from now on. */
  public void require(String userAndPassword) {
    credentials = userAndPassword;
  }

  public String url() {
    return server.url("");
  }

  public String url(String userInfo) {
    return "http://" + userInfo + "@" + server.address();
  }

  private Response serve(Request request) {
    if (!request.header("Authorization").equals(Url.basicAuthorization(credentials))) {
      return Response.of(401).with("WWW-Authenticate", "Basic realm=\"private\"");
    }
    String path = request.uri().getRawPath().substring(1);
    try (InputStream in = URI.create(upstream + path).toURL().openStream()) {
      return Response.of(200, in.readAllBytes())
          .with("Content-Type", path.endsWith("/") ? "text/html" : "application/octet-stream");
    } catch (IOException e) {
      return Response.of(404);
    }
  }

  @Override
  public void close() {
    server.close();
  }
}

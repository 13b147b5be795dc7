package dev.varve.storage.registry;

import dev.varve.storage.net.Reply;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;

/** A repository on one registry server, and the token scopes (pull, push) of requests to it. */
record Access(Server server, String repository, List<TokenScope> scopes) {
  static Access toPull(Server server, String repository) {
    return new Access(server, repository, List.of(TokenScope.pull(repository)));
  }

  Access toPush() {
    return new Access(server, repository, List.of(TokenScope.push(repository)));
  }

  Access toMountFrom(String source) {
    return new Access(
        server, repository, List.of(TokenScope.push(repository), TokenScope.pull(source)));
  }

  /** Sends a request without a body for a path below the repository. */
  Reply ask(String method, String path, Map<String, String> headers) throws IOException {
    return server.send(method, uri(path), headers, null, scopes);
  }

  Reply put(String path, String mediaType, byte[] body) throws IOException {
    return server.send(
        "PUT", uri(path), Map.of("Content-Type", mediaType), out -> out.write(body), scopes);
  }

  private URI uri(String path) throws IOException {
    return URI.create(server.root() + repository + "/" + path);
  }
}

package dev.varve.registry;

import dev.varve.net.Reply;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;

/** A repository on one server, and the rights that requests to it ask for. */
record Access(Server server, String repository, List<String> scopes) {
  static Access toPull(Server server, String repository) {
    return new Access(server, repository, List.of(scope(repository, "pull")));
  }

  Access toPush() {
    return new Access(server, repository, List.of(scope(repository, "pull,push")));
  }

  Access toMountFrom(String source) {
    return new Access(
        server, repository, List.of(scope(repository, "pull,push"), scope(source, "pull")));
  }

  private static String scope(String repository, String actions) {
    return "repository:" + repository + ":" + actions;
  }

  /** Sends a GET or a HEAD for a path below the repository. */
  Reply ask(String method, String path, Map<String, String> headers) throws IOException {
    URI uri = URI.create(server.root() + repository + "/" + path);
    return server.send(method, uri, headers, null, scopes);
  }
}

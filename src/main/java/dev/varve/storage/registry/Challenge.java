package dev.varve.storage.registry;

import dev.varve.storage.net.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A registry's WWW-Authenticate header: how it wants clients to say who they are. */
record Challenge(boolean isBearer, Map<String, String> parameters) {
  private static final Pattern PARAMETER = Pattern.compile("(\\w+)=(?:\"([^\"]*)\"|([^,\\s]*))");

  /** The challenge of a reply; a token is preferred to sending the password every time. */
  static Optional<Challenge> of(Reply reply) {
    List<String> headers = reply.headers().allValues("WWW-Authenticate");
    return find(headers, "bearer").or(() -> find(headers, "basic"));
  }

  private static Optional<Challenge> find(List<String> headers, String scheme) {
    return headers.stream()
        .filter(header -> header.toLowerCase(Locale.ROOT).startsWith(scheme))
        .findFirst()
        .map(header -> new Challenge(scheme.equals("bearer"), parameters(header)));
  }

  private static Map<String, String> parameters(String header) {
    Map<String, String> parameters = new HashMap<>();
    Matcher parameter = PARAMETER.matcher(header);
    while (parameter.find()) {
      parameters.putIfAbsent(
          parameter.group(1).toLowerCase(Locale.ROOT),
          parameter.group(parameter.group(2) != null ? 2 : 3));
    }
    return parameters;
  }
}

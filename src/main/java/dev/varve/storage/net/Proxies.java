package dev.varve.storage.net;

import dev.varve.InputException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Chooses a proxy from http_proxy, https_proxy and no_proxy, which Java itself does not read. */
final class Proxies {
  private static final List<String> NAMES = List.of("http_proxy", "https_proxy", "no_proxy");
  private static final Pattern RANGE = Pattern.compile("(.+)/(\\d{1,3})");

  private final Map<String, String> variables = new TreeMap<>();

  Proxies(Map<String, String> hostEnvironment) {
    for (String name : NAMES) {
      String upper = name.toUpperCase(Locale.ROOT);
      String value = hostEnvironment.getOrDefault(name, "");
      value = value.isBlank() ? hostEnvironment.getOrDefault(upper, "") : value;
      if (!value.isBlank()) {
        variables.put(name, value.strip());
        variables.put(upper, value.strip());
      }
    }
  }

  Map<String, String> variables() {
    return Collections.unmodifiableMap(variables);
  }

  /** The proxy to reach {@code target} through. As in Docker, loopback is reached directly. */
  Optional<URI> of(URI target) {
    String name = Hosts.isSecure(target) ? "https_proxy" : "http_proxy";
    String value = variables.get(name);
    if (value == null || Hosts.isLoopback(target) || isExempt(target)) {
      return Optional.empty();
    }
    // The value may hold a password, so neither it nor the parser's message is shown.
    String expected = name + " should look like http://[USER:PASSWORD@]HOST:PORT";
    try {
      URI proxy = new URI(value.contains("://") ? value : "http://" + value);
      if (proxy.getHost() == null || !proxy.getScheme().equalsIgnoreCase("http")) {
        throw new InputException(expected);
      }
      return Optional.of(proxy);
    } catch (URISyntaxException e) {
      throw new InputException(expected + ", with odd characters percent-encoded");
    }
  }

  private boolean isExempt(URI target) {
    String host = Hosts.of(target);
    return Pattern.compile("[,\\s]+")
        .splitAsStream(variables.getOrDefault("no_proxy", "").toLowerCase(Locale.ROOT))
        .map(entry -> entry.replaceFirst("^\\*?\\.", ""))
        .anyMatch(
            entry ->
                entry.equals("*")
                    || ("." + host).endsWith("." + entry)
                    || ("." + host + ":" + Hosts.port(target)).endsWith("." + entry)
                    || isInRange(host, entry));
  }

  private static boolean isInRange(String host, String entry) {
    Matcher range = RANGE.matcher(entry);
    if (!range.matches()) {
      return false;
    }
    byte[] address = Hosts.literal(host).map(InetAddress::getAddress).orElse(new byte[0]);
    byte[] first = Hosts.literal(range.group(1)).map(InetAddress::getAddress).orElse(new byte[0]);
    int freeBits = first.length * Byte.SIZE - Integer.parseInt(range.group(2));
    return first.length > 0
        && address.length == first.length
        && new BigInteger(1, address).xor(new BigInteger(1, first)).bitLength() <= freeBits;
  }
}

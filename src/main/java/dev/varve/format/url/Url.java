package dev.varve.format.url;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URL with its credentials held apart, so that only {@link #withCredentials} shows them. It is
 * read as text, since what git, apt and dnf accept is not always a {@link java.net.URI}.
 */
public final class Url {
  /** Schemes that builds download from. In others, as in docker://name@digest, '@' may be data. */
  private static final String SCHEME = "(?i:ssh|sftp|https?|ftps?|socks[45][ah]?)://";

  /** ssh://git@host names an account, and ${TOKEN} or dnf's $user:$token only name a secret. */
  private static final String NO_SECRET =
      "(?<=(?i:ssh|sftp)://)[^\\s/:]*@|(?:[^\\s/@:]*:)?\\$\\{\\w+}@|\\$\\w+:\\$\\w+@";

  /** Punctuation ends a user name, or the list "https://a.test,me@b.test" would have one. */
  private static final String USER = "[^\\s/?#:,;|<>\\[]";

  /**
   * A user name or a token, and any password, up to the last '@' before the path. A password may
   * hold a slash too, unless what precedes that reads as a port.
   */
  private static final String USER_INFO =
      "%1$s*:[^\\s/?#]*|%1$s+|%1$s*:(?!\\d+\\b|\\$)[^\\s@]*(?:@[^\\s/?#]*)?".formatted(USER);

  private static final Pattern CREDENTIALS =
      Pattern.compile("(%s)(?!%s)(%s)@(?=([^\\s\"',;]*))".formatted(SCHEME, NO_SECRET, USER_INFO));

  private static final Pattern AUTHORITY = Pattern.compile("([^:/]+)://(([^/:?#]*)[^/?#]*)");
  private static final Escaper ESCAPER = new PercentEscaper("-._~%", false);

  private final String text;
  private final String credentials;

  private Url(String text, String credentials) {
    this.text = text;
    this.credentials = credentials;
  }

  /** Takes any text, as a path or git's {@code host:path} is: that has no credentials. */
  public static Url of(String url) {
    Matcher found = CREDENTIALS.matcher(url);
    return found.find() && found.end(1) == url.indexOf("://") + "://".length()
        ? new Url(url.substring(0, found.end(1)) + url.substring(found.end()), found.group(2))
        : new Url(url, "");
  }

  /** The URLs in a text that have credentials. */
  public static List<Url> findAll(String text) {
    return CREDENTIALS
        .matcher(text)
        .results()
        .map(found -> new Url(found.group(1) + found.group(3), found.group(2)))
        .toList();
  }

  /** Removes the credentials of every URL in a text, and changes nothing else. */
  public static String redact(String text) {
    return replaceCredentials(text, url -> "");
  }

  /** Gives the URLs in a text that have credentials other ones, or none for an empty result. */
  public static String replaceCredentials(String text, Function<Url, String> replacement) {
    return CREDENTIALS
        .matcher(text)
        .replaceAll(
            found -> {
              String other =
                  replacement.apply(new Url(found.group(1) + found.group(3), found.group(2)));
              return other.isEmpty() ? "$1" : "$1" + Matcher.quoteReplacement(other) + "@";
            });
  }

  /** For quoting a URL or an image reference that could not be parsed: hides all before an '@'. */
  public static String mask(String malformed) {
    return malformed.replaceFirst("(?s)^([\\w+-]+://)?.*@(?!sha256:)", "$1***@");
  }

  /** Undoes {@code %XX}. Unlike in a form, a plus is a plus, and a stray percent sign is kept. */
  public static byte[] decodeBytes(String text) {
    String latin1 = new String(text.getBytes(UTF_8), ISO_8859_1);
    String escaped = latin1.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B");
    return URLDecoder.decode(escaped, ISO_8859_1).getBytes(ISO_8859_1);
  }

  public static String decode(String text) {
    return new String(decodeBytes(text), UTF_8);
  }

  /** What follows the last slash of the path, still percent-encoded. */
  public static String lastSegment(String url) {
    String path = url.replaceFirst("[?#].*", "");
    return path.substring(path.lastIndexOf('/') + 1);
  }

  public boolean hasCredentials() {
    return !credentials.isEmpty();
  }

  /** {@code USER:PASSWORD} or {@code TOKEN} as it was written; empty if there is none. */
  public String credentials() {
    return credentials;
  }

  /** The credentials with all punctuation percent-encoded, which every tool reads alike. */
  public String encodedCredentials() {
    return Splitter.on(':')
        .limit(2)
        .splitToStream(credentials.replaceAll("%(?!\\p{XDigit}{2})", "%25"))
        .map(ESCAPER::escape)
        .collect(joining(":"));
  }

  /** The whole URL, for a tool that downloads it. */
  public String withCredentials() {
    return hasCredentials() ? text.replaceFirst("://", "://" + encodedCredentials() + "@") : text;
  }

  Url withCredentialsOf(Url other) {
    return new Url(text, other.credentials);
  }

  /** The Authorization header. A lone token is a user name with no password, as for curl. */
  public Optional<String> authorization() {
    String pair = encodedCredentials() + (credentials.contains(":") ? "" : ":");
    return hasCredentials() ? Optional.of(basicAuthorization(decode(pair))) : Optional.empty();
  }

  /** The value of an authorization header for {@code USER:PASSWORD}. */
  public static String basicAuthorization(String userAndPassword) {
    return "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
  }

  /** Fit to publish: with no user name at all, and no query, where a signature would be. */
  public String printable() {
    return text.replaceFirst("[?#].*", "").replaceFirst("://[^/]*@", "://");
  }

  /** The host, without a port; empty for a file. */
  public String host() {
    Matcher parts = AUTHORITY.matcher(printable());
    return parts.lookingAt() ? parts.group(3) : "";
  }

  /** The scheme, host and port; empty if it has none. */
  String origin() {
    Matcher parts = AUTHORITY.matcher(printable());
    return parts.lookingAt() ? parts.group().toLowerCase(Locale.ROOT) : "";
  }

  /** Compares whole path segments, so that /7.14 is not below /7.1. */
  public boolean isBelow(Url folder) {
    return (text + "/").startsWith(folder.text.endsWith("/") ? folder.text : folder.text + "/");
  }

  /** The URL without its credentials. */
  @Override
  public String toString() {
    return text;
  }
}

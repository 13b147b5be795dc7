package dev.varve.format.url;

import com.google.common.base.Strings;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Gives credentials back to the URLs in locks and repository files, which are written without them.
 *
 * @param known the URLs that a recipe names, with credentials or without
 */
public record UrlCredentials(List<Url> known) {
  public static final UrlCredentials NONE = new UrlCredentials(List.of());

  public UrlCredentials {
    known = List.copyOf(known);
  }

  public boolean isEmpty() {
    return known.stream().noneMatch(Url::hasCredentials);
  }

  /** A repository's URL, with the credentials of the longest known one that it starts with. */
  public String forRepository(String url) {
    return apply(url, above(Url.of(url)));
  }

  /**
   * As {@link #forRepository}, or else with those of the most similar URL of the same origin: a pip
   * index keeps its files beside its pages, and a dnf repository's URL may hold variables.
   */
  public String forDownload(String url) {
    Url wanted = Url.of(url);
    return apply(url, above(wanted).or(() -> beside(wanted)));
  }

  private static String apply(String url, Optional<Url> lender) {
    Url given = Url.of(url);
    return given.hasCredentials()
        ? url
        : lender.map(other -> given.withCredentialsOf(other).withCredentials()).orElse(url);
  }

  private Optional<Url> above(Url wanted) {
    return known.stream()
        .filter(url -> url.origin().equals(wanted.origin()) && wanted.isBelow(url))
        .max(
            Comparator.comparingInt((Url url) -> url.toString().length())
                .thenComparing(Url::hasCredentials));
  }

  private Optional<Url> beside(Url wanted) {
    return known.stream()
        .filter(url -> url.hasCredentials() && url.origin().equals(wanted.origin()))
        .max(
            Comparator.comparingInt(
                url -> Strings.commonPrefix(url.toString(), wanted.toString()).length()));
  }
}

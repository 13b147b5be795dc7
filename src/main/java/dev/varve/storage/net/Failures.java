package dev.varve.storage.net;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Turns connection, DNS and TLS errors into messages, and decides which can be retried. */
public final class Failures {
  private Failures() {}

  /** The failure for an exchange that broke before its reply was complete. */
  static IOException ofConnection(URI uri, Throwable cause, boolean answeredBefore) {
    String place = Hosts.printable(uri);
    if (isUntrusted(cause)) {
      return new IOException(
          "%s: its certificate is not trusted (%s); name a private authority with --ca-cert FILE"
              .formatted(place, reason(cause)),
          cause);
    }
    if (cause instanceof SSLException && reason(cause).contains("nrecognized SSL message")) {
      return new IOException(
          place + " does not speak TLS; name a plain HTTP registry with --insecure-registry HOST",
          cause);
    }
    return new TransientException(
        place + ": " + reason(cause), cause, !answeredBefore && isUnreachable(cause));
  }

  static void checkInterrupt(String doing, URI uri) throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted while " + doing + " " + Hosts.printable(uri));
    }
  }

  /** Whether a server spoke TLS, but with a certificate that was not accepted. */
  public static boolean isUntrusted(Throwable failure) {
    return causedBy(failure, CertificateException.class);
  }

  /** Whether nothing was there to talk to. */
  private static boolean isUnreachable(Throwable failure) {
    return causedBy(failure, ConnectException.class)
        || causedBy(failure, UnknownHostException.class);
  }

  private static boolean causedBy(Throwable failure, Class<? extends Throwable> type) {
    return chain(failure).anyMatch(type::isInstance);
  }

  private static Stream<Throwable> chain(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
  }

  private static String reason(Throwable failure) {
    if (causedBy(failure, UnknownHostException.class)) {
      return "the name of the host, or of its proxy, is unknown";
    }
    return chain(failure)
        .flatMap(link -> Stream.ofNullable(link.getMessage()))
        .reduce((outer, inner) -> inner)
        .orElse("the connection broke");
  }

  /** Retry-After holds seconds or a date (RFC 9110, section 10.2.3). */
  static Duration delay(String retryAfter) {
    String text = retryAfter.strip();
    if (text.matches("\\d{1,9}")) {
      return Duration.ofSeconds(Long.parseLong(text));
    }
    try {
      return Duration.between(
          Instant.now(),
          ZonedDateTime.parse(text, DateTimeFormatter.RFC_1123_DATE_TIME).toInstant());
    } catch (DateTimeParseException e) {
      return Duration.ZERO;
    }
  }
}

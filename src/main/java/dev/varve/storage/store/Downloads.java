package dev.varve.storage.store;

import com.google.common.collect.Iterables;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.format.url.Url;
import dev.varve.format.url.UrlCredentials;
import dev.varve.recipe.Pin;
import dev.varve.storage.net.Downloader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOFunction;

/** Files from the network, kept in the store so that each is fetched once. */
public record Downloads(Store store, Downloader downloader, UrlCredentials credentials) {
  private static final int PARALLEL = 6;
  private static final int MIRRORS_TRIED = 10;

  public Downloads(Store store, Downloader downloader) {
    this(store, downloader, UrlCredentials.NONE);
  }

  /** The same downloads with a recipe's credentials, which pins do not hold. */
  public Downloads with(UrlCredentials recipeCredentials) {
    return new Downloads(store, downloader, recipeCredentials);
  }

  /** Returns a pinned file, and uses the network only if the store lacks it. */
  public Descriptor fetch(String url, Digest expected) throws IOException {
    return fetch(url, expected, Long.MAX_VALUE);
  }

  /** Also stops a download that goes past the pin's size, if it states one. */
  public Descriptor fetch(Pin pin) throws IOException {
    long limit = pin.size() > 0 ? pin.size() : Long.MAX_VALUE;
    Pin.Listed listed = pin.listed();
    if (listed == null || store.find(pin.sha256()).isPresent()) {
      return fetch(pin.url(), pin.sha256(), limit);
    }
    return fetch(pin.url(), listed, url -> fetch(url, pin.sha256(), limit));
  }

  /** Tries the mirrors that are listed at an address, until one has the file. */
  public Descriptor fetch(
      String mirrorList, Pin.Listed listed, IOFunction<String, Descriptor> attempt)
      throws IOException {
    List<String> mirrors;
    try (InputStream list = open(mirrorList)) {
      mirrors = MirrorList.read(list);
    }
    String failure = "the list names none";
    for (String mirror : Iterables.limit(mirrors, MIRRORS_TRIED)) {
      try {
        return attempt.apply(mirror + listed.path());
      } catch (InterruptedIOException | StoreFullException e) {
        throw e;
      } catch (IOException | VarveException e) {
        failure = String.valueOf(e.getMessage());
      }
    }
    throw new VarveException(
        "no mirror of %s gave %s (%s); if it has been replaced, run 'varve lock --update'"
            .formatted(listed.repository(), listed.path(), failure));
  }

  private Descriptor fetch(String url, Digest expected, long limit) throws IOException {
    Optional<Descriptor> stored = store.find(expected);
    if (stored.isPresent()) {
      return stored.get();
    }
    Closeable lock = store.lock(Digest.of("download " + expected));
    try (lock) {
      stored = store.find(expected);
      return stored.isPresent()
          ? stored.get()
          : download(url, Descriptor.of(MediaTypes.BYTES, expected, limit));
    }
  }

  /** The verified file of a pinned download. One that was damaged in the store is fetched anew. */
  public Path file(String url, Digest expected) throws IOException {
    try {
      return store.file(fetch(url, expected));
    } catch (DigestMismatchException deleted) {
      return store.file(fetch(url, expected));
    }
  }

  /** Fetches several files at once. The first failure stops the others. */
  public void fetchAll(List<Pin> pins) throws IOException {
    fetchAll(pins, pin -> {});
  }

  /** Also tells of each file as soon as the store has it. */
  public void fetchAll(List<Pin> pins, Consumer<Pin> arrived) throws IOException {
    Background.forEach(
        "download",
        PARALLEL,
        pins,
        pin -> {
          fetch(pin);
          arrived.accept(pin);
        });
  }

  /** Downloads whatever the address holds now. */
  public Descriptor fetch(String url) throws IOException {
    try (InputStream in = open(url)) {
      return store.put(MediaTypes.BYTES, in::transferTo);
    }
  }

  private Descriptor download(String url, Descriptor expected) throws IOException {
    try (InputStream in = open(url)) {
      InputStream verified = new VerifyingInputStream(in, expected, Url.redact(url));
      return store.put(MediaTypes.BYTES, verified::transferTo);
    } catch (DigestMismatchException e) {
      throw new VarveException(
          e.getMessage() + "; if the file was changed on purpose, update its sha256 or the lock",
          e);
    }
  }

  private InputStream open(String url) throws IOException {
    return downloader.open(credentials.forDownload(url));
  }
}

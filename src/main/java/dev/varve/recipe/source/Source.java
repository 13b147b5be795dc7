package dev.varve.recipe.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Digest;
import java.util.Optional;

/** Files that a step finds in {@code /src}. */
public sealed interface Source
    permits LocalSource, LayerSource, UrlSource, DebianSource, Source.Moving {
  /** The folder below {@code /src} that receives the files; empty for {@code /src} itself. */
  String into();

  /** Where the files are from, with no password and no path of the host. */
  String origin();

  /** Keys and lock files hold this text, so it must not change. */
  default String identity() {
    return into().isEmpty() ? origin() : origin() + " into " + into();
  }

  /** Whether its files come from elsewhere than a folder or a layer that the recipe names. */
  default boolean isFetched() {
    return true;
  }

  /** Whether it is a file that keeps its name, rather than the contents of a folder. */
  default boolean isOneFile() {
    return false;
  }

  /** The address that it is fetched from, which may hold credentials. */
  default Optional<String> address() {
    return Optional.empty();
  }

  /** The image that its files lie in. */
  default Optional<Base> fromImage() {
    return Optional.empty();
  }

  /** The key of the store's record of its files, if any, whatever their address. */
  default Optional<Digest> recordKey() {
    return Optional.empty();
  }

  /** The one file that it is, by which the store finds it. */
  default Optional<Digest> download() {
    return Optional.empty();
  }

  /** As {@code plan --json} shows it, but for {@link #into}. */
  ObjectNode json();

  <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E;

  /** For work that needs more than a recipe knows. The compiler then asks for every kind. */
  interface Visitor<T, E extends Exception> {
    T local(LocalSource source) throws E;

    T url(UrlSource source) throws E;

    T git(GitSource source) throws E;

    T image(ImageFilesSource source) throws E;

    T debian(DebianSource source) throws E;

    T layer(LayerSource source) throws E;
  }

  /** A source by a name that can come to mean other files. It is pinned before its key is made. */
  sealed interface Moving extends Source permits GitSource, ImageFilesSource {
    /** Whether it has anything to pin. */
    boolean moves();

    /** Whether its name is looked up over the network. */
    boolean isRemote();

    /** Whether an old pin can still be fetched, once the name means something else. */
    boolean servesOldPins();

    /** What is looked up. The store notes the last answer under this text. */
    String query();

    Optional<SourcePin> pin();

    Moving withPin(Optional<SourcePin> pin);
  }
}

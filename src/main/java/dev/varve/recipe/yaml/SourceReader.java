package dev.varve.recipe.yaml;

import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.ImageFilesSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.UrlSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Reads one item of {@code sources}. */
final class SourceReader {
  private static final Map<String, List<String>> KEYS_BY_KIND =
      Map.of(
          "path",
          List.of("ignore", "ignore-file", "keep-git"),
          "url",
          List.of("sha256", "unpack", "strip"),
          "git",
          List.of("commit", "ref", "submodules", "sparse", "keep-git", "lfs"),
          "layer",
          List.of(),
          "image",
          List.of("files"),
          "debian",
          List.of("suite", "sha256"));
  private static final Pattern URL = Pattern.compile("(https?://|file:/)\\S+");
  private static final Pattern ARCHIVE =
      Pattern.compile("(?i)\\.(tar(\\.(gz|bz2|xz|zst))?|tgz|tbz2?|txz|tzst|zip)([?#].*)?$");
  private static final Pattern SHA256 = Pattern.compile("(?i)(sha256:)?[0-9a-f]{64}");
  private static final Pattern HASH = Pattern.compile("\\p{XDigit}{7,40}|\\p{XDigit}{64}");
  private static final Pattern REF =
      Pattern.compile("(?!-|.*\\.\\.|.*@\\{)[^\\s\\p{Cntrl}~^:?*\\[\\\\]+");
  private static final Pattern DEBIAN_NAME = Pattern.compile("[a-z0-9][a-z0-9.+-]*");

  private SourceReader() {}

  /** {@code layers} gives those that a name means. */
  static Source read(Table source, Function<Scalar, List<String>> layers) {
    return read(source, source.text("into").map(Scalar::sourcePath).orElse(""), layers);
  }

  static Source read(Table source, String into, Function<Scalar, List<String>> layers) {
    return switch (kind(source)) {
      case "path" -> local(source, into);
      case "url" -> download(source, into);
      case "git" -> git(source, into);
      case "image" -> image(source, into);
      case "layer" ->
          new LayerSource(
              source.required("layer").text(), layers.apply(source.required("layer")), into);
      default ->
          new DebianSource(
              source.required("debian").matching(DEBIAN_NAME, "a source package's name"),
              source.required("suite").matching(DEBIAN_NAME, "a suite, such as trixie"),
              source.text("sha256").map(SourceReader::digest),
              into);
    };
  }

  static String url(Scalar text) {
    if (!URL.matcher(text.text()).matches()) {
      throw text.error(
          "expected an http, https or file address, found '" + Url.mask(text.text()) + "'");
    }
    return text.text();
  }

  private static String kind(Table source) {
    List<String> kinds = KEYS_BY_KIND.keySet().stream().filter(source::has).toList();
    if (kinds.size() != 1) {
      throw source.error(
          "a source has exactly one of 'path', 'url', 'git', 'image', 'debian' and 'layer'");
    }
    String kind = kinds.get(0);
    List<String> allowed = KEYS_BY_KIND.getOrDefault(kind, List.of());
    Table rest = source.without(kind, "into", "when");
    rest.forEach(
        (key, value) -> {
          if (!allowed.contains(key)) {
            throw value.error(
                "'%s' does not go with '%s', which takes: %s"
                    .formatted(key, kind, allowed.isEmpty() ? "into" : String.join(", ", allowed)));
          }
        });
    return kind;
  }

  private static Source local(Table source, String into) {
    Path path = source.required("path").hostPath();
    Optional<Path> ignoreFile =
        source
            .text("ignore-file")
            .filter(name -> !name.text().equals("none"))
            .map(name -> name.with(name.parse(path::resolve).toString()).hostFile());
    return new LocalSource(
        path,
        ignoreFile,
        source.text("ignore-file").isEmpty(),
        source.strings("ignore"),
        source.flag("keep-git", false),
        into);
  }

  private static Source git(Table source, String into) {
    Scalar address = source.required("git");
    String hash = "a commit's hash, of 7 digits or more (a tag or a branch goes in 'ref')";
    Optional<String> commit =
        source.text("commit").map(id -> id.matching(HASH, hash).toLowerCase(Locale.ROOT));
    String named = "the name of a tag or a branch";
    String neither = "give a tag or a branch as 'ref', or a hash as 'commit'";
    String ref =
        commit
            .or(() -> source.text("ref").map(name -> name.matching(REF, named)))
            .orElseThrow(() -> address.error(neither));
    return new GitSource(
        repository(address),
        GitSource.FULL_HASH.matcher(ref).matches() ? ref.toLowerCase(Locale.ROOT) : ref,
        submodules(source.texts("submodules")),
        source.flag("keep-git", false),
        source.text("lfs").map(Scalar::flag),
        source.texts("sparse").stream().map(Scalar::sourcePath).distinct().sorted().toList(),
        into,
        Optional.empty());
  }

  private static GitSource.Submodules submodules(List<Scalar> items) {
    return items.size() == 1 && Scalar.isFlag(items.get(0).text())
        ? new GitSource.Submodules(items.get(0).flag(), List.of())
        : new GitSource.Submodules(
            false, items.stream().map(Scalar::sourcePath).distinct().sorted().toList());
  }

  private static Source image(Table source, String into) {
    Scalar name = source.required("image");
    Base image = BaseReader.read(name);
    if (image instanceof Base.Bootstrap) {
      throw name.error("files cannot be taken from a bootstrap; use 'packages' with 'unpack'");
    }
    List<String> files = source.texts("files").stream().map(Scalar::absolutePath).toList();
    if (files.isEmpty()) {
      throw name.error("say in 'files' what to take from the image, such as [/usr/bin/tool]");
    }
    return new ImageFilesSource(image, files, into, Optional.empty());
  }

  private static Source download(Table source, String into) {
    Scalar address = source.required("url");
    String url = url(address);
    Scalar sha256 =
        source
            .text("sha256")
            .orElseThrow(
                () -> address.error("give the sha256 of " + Url.of(url) + "; sha256sum prints it"));
    return new UrlSource(
        url,
        digest(sha256),
        source.flag("unpack", source.has("strip") || ARCHIVE.matcher(Url.redact(url)).find()),
        source.text("strip").stream().mapToInt(Scalar::number).findFirst(),
        into);
  }

  /** As git reads it: an address has a colon before any slash, and anything else is a folder. */
  private static String repository(Scalar text) {
    return text.text().matches("\\w[^/]*:.*") ? text.text() : text.hostPath().toString();
  }

  private static Digest digest(Scalar text) {
    String hex = text.matching(SHA256, "a SHA-256 of 64 hex digits").toLowerCase(Locale.ROOT);
    return new Digest(hex.replace("sha256:", ""));
  }
}

package dev.varve.builder.attest;

import static java.util.Objects.requireNonNull;

import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.ImageFilesSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.UrlSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lists a layer's sources as components. No package database has them, so scanners miss them. */
record SourceMaterials(
    String layerName, String layerVersion, Map<Source, LayerFacts.Checkout> checkouts)
    implements Source.Visitor<Optional<Material>, RuntimeException> {
  private static final Pattern GITHUB =
      Pattern.compile("[a-z]+://github\\.com/([^/]+)/([^/]+?)(?:\\.git)?(?:/.*)?");
  private static final Pattern EXTENSION =
      Pattern.compile("(\\.orig)?\\.(tar(\\.\\w+)?|tgz|tbz2?|txz|zip|git|run|sh)$");
  private static final Pattern NAME_AND_VERSION = Pattern.compile("(?:(.+?)[-_])?v?(\\d+\\.\\d.*)");

  /** A local source goes by the layer's name. Debian's are among the pins. */
  static List<Material> of(LayerFacts layer) {
    List<Source> fetched = layer.sources().stream().filter(Source::isFetched).toList();
    // With several sources, nothing says which of them the layer's version belongs to.
    String version = fetched.size() > 1 ? "" : layer.parameters().getOrDefault("version", "");
    SourceMaterials visitor = new SourceMaterials(layer.name(), version, layer.checkouts());
    Set<Material> materials = new LinkedHashSet<>();
    for (Source source : layer.sources()) {
      source.accept(visitor).ifPresent(materials::add);
    }
    return List.copyOf(materials);
  }

  @Override
  public Optional<Material> local(LocalSource source) {
    LayerFacts.Checkout files = requireNonNull(checkouts.get(source));
    String purl =
        Purl.of(
            List.of("generic", layerName),
            layerVersion,
            Map.of("checksum", files.content().toString()));
    return Optional.of(
        new Material(
            layerName, layerVersion, purl, "", Optional.of(files.content()), files.commit()));
  }

  /** The layer that made them lists its own. */
  @Override
  public Optional<Material> layer(LayerSource source) {
    return Optional.empty();
  }

  @Override
  public Optional<Material> debian(DebianSource source) {
    return Optional.empty();
  }

  @Override
  public Optional<Material> url(UrlSource download) {
    String url = Material.publicUrl(download.url());
    String name = stem(download.url());
    String version = layerVersion;
    Matcher file = NAME_AND_VERSION.matcher(name);
    if (file.matches()) {
      name = Objects.requireNonNullElse(file.group(1), layerName);
      version = file.group(2);
    }
    Matcher github = GITHUB.matcher(url);
    if (github.matches() && url.contains("/archive/")) {
      // These archives are named after a tag, and not after the project.
      name = github.group(2);
    }
    Map<String, String> origin =
        Map.of("download_url", url, "checksum", download.sha256().toString());
    String purl = Purl.of(List.of("generic", name), version, origin);
    return Optional.of(new Material(name, version, purl, url, Optional.of(download.sha256()), ""));
  }

  @Override
  public Optional<Material> git(GitSource git) {
    String url = Material.publicUrl(git.url());
    String name = stem(git.url());
    String version =
        !layerVersion.isEmpty() ? layerVersion : git.namesCommit() ? git.commit() : git.ref();
    Matcher github = GITHUB.matcher(url.toLowerCase(Locale.ROOT));
    String vcsUrl = url.isEmpty() ? "" : "git+" + url + "@" + git.commit();
    String purl =
        github.matches()
            ? Purl.of(List.of("github", github.group(1), github.group(2)), git.commit(), Map.of())
            : Purl.of(List.of("generic", name), git.commit(), Map.of("vcs_url", vcsUrl));
    return Optional.of(new Material(name, version, purl, url, Optional.empty(), git.commit()));
  }

  @Override
  public Optional<Material> image(ImageFilesSource source) {
    String reference = source.image().describe();
    String repository = reference.replaceFirst("(:[^:/@]+)?(@.*)?$", "");
    boolean published = source.image() instanceof Base.Registry;
    String name =
        (published ? repository : reference.replaceFirst("^[^:]+:([^:]+).*", "$1"))
            .replaceFirst(".*/", "");
    Digest digest = Digest.parse(source.pin().orElseThrow().id());
    String purl =
        Purl.of(
            List.of("oci", name),
            digest.toString(),
            Map.of("repository_url", published ? repository : ""));
    return Optional.of(new Material(name, digest.toString(), purl, "", Optional.of(digest), ""));
  }

  /** The last part of an address, less the extension of an archive. */
  private static String stem(String url) {
    String path = Url.of(url).printable().replaceFirst("(/\\.git)?/*$", "");
    return EXTENSION.matcher(Url.lastSegment(path)).replaceFirst("");
  }
}

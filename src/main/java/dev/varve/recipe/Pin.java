package dev.varve.recipe;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.url.Url;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.SourcePin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * A pinned package or file: its entry in a lock file, with all that is needed to download it again.
 *
 * @param file its name on disk, which pip and apt read meaning from
 * @param url its address before any mirror is applied; credentials are dropped from it
 * @param installed its bytes once installed, for estimates alone; 0 if that is not known
 * @param listed present if {@code url} is its repository's mirror list or metalink
 * @param python absent for other packages, and where pip did not say
 */
public record Pin(
    Kind kind,
    String name,
    String version,
    String arch,
    @JsonProperty("file") String file,
    String url,
    Digest sha256,
    long size,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) @JsonSetter(nulls = Nulls.AS_EMPTY)
        long installed,
    @JsonInclude(JsonInclude.Include.NON_NULL)
        @JsonSetter(nulls = Nulls.SET)
        @JsonProperty("python")
        @Nullable Python python,
    @JsonInclude(JsonInclude.Include.NON_NULL) @JsonSetter(nulls = Nulls.SET)
        @Nullable Listed listed) {
  public Pin {
    url = Url.of(url).toString();
  }

  public Pin(
      Kind kind,
      String name,
      String version,
      String arch,
      String file,
      String url,
      Digest sha256,
      long size) {
    this(kind, name, version, arch, file, url, sha256, size, 0, null, null);
  }

  /** A file that any mirror of a repository has at this path. */
  public record Listed(String repository, String path) {}

  /**
   * How plain pip would have installed a package.
   *
   * @param requested whether it was asked for, rather than a dependency
   * @param directUrl its direct_url.json, if it was named by its address
   * @param options for pip's build of it
   * @param tags those in its history, if it is a commit
   * @param order when pip installs it, from 1; 0 in a lock that does not say
   */
  public record Python(
      boolean requested,
      @JsonProperty("direct-url")
          @JsonInclude(JsonInclude.Include.NON_EMPTY)
          @JsonSetter(nulls = Nulls.AS_EMPTY)
          Map<String, Object> directUrl,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonSetter(nulls = Nulls.AS_EMPTY)
          List<String> options,
      @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonSetter(nulls = Nulls.AS_EMPTY)
          SortedMap<String, String> tags,
      @JsonInclude(JsonInclude.Include.NON_DEFAULT) @JsonSetter(nulls = Nulls.AS_EMPTY)
          int order) {}

  /** What the file is, and what becomes of it. */
  public enum Kind {
    DEB,
    RPM,
    /** A deb or rpm that is unpacked rather than installed. */
    UNPACKED,
    PIP,
    /** A Python package that only the build of another sees. */
    PIP_BUILD,
    /** A Python project in a folder of the container. Its hash is that of its address. */
    PIP_FOLDER,
    /**
     * A Python project in a git repository: {@code file} is the commit, and the hash is of that.
     */
    PIP_GIT,
    DEBIAN_SOURCE,
    /** A conda package: {@code arch} is its channel's folder, such as noarch. */
    CONDA,
    /** The micromamba that installs those, and does not ship. */
    CONDA_CLIENT,
    /**
     * A repository's signing key: {@code name} is the repository, {@code version} the fingerprints.
     */
    KEY
  }

  /** Whether apt or dnf stages it: a package, or a repository's key. */
  @JsonIgnore
  public boolean isSystemPackage() {
    return kind == Kind.DEB || kind == Kind.RPM || kind == Kind.UNPACKED || kind == Kind.KEY;
  }

  /** Whether dpkg or rpm installs it. */
  @JsonIgnore
  public boolean isInstalledBySystem() {
    return kind == Kind.DEB || kind == Kind.RPM;
  }

  /** Whether pip has to build it, which anything in its environment may steer. */
  @JsonIgnore
  public boolean isBuiltByPip() {
    return isPython() && !file.endsWith(".whl");
  }

  public boolean isPython() {
    return kind == Kind.PIP || kind == Kind.PIP_BUILD || !isFile();
  }

  /** Whether it has a {@link #blob}. */
  public boolean isFile() {
    return kind != Kind.PIP_FOLDER && kind != Kind.PIP_GIT;
  }

  /** The source of a {@code PIP_GIT} pin, as pip clones it: with its history and submodules. */
  public GitSource commit() {
    SourcePin pin = new SourcePin(file, requireNonNull(python).tags());
    var all = new GitSource.Submodules(true, List.of());
    return new GitSource(url, file, all, true, Optional.empty(), List.of(), "", Optional.of(pin));
  }

  public Descriptor blob() {
    return Descriptor.of(MediaTypes.BYTES, sha256, size);
  }

  public Pin withInstalled(long bytes) {
    return new Pin(kind, name, version, arch, file, url, sha256, size, bytes, python, listed);
  }
}

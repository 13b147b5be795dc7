package dev.varve.input.packages;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.GitSource;
import dev.varve.storage.net.Mirrors;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A package that pip would install, as {@code pip_resolve.py} describes it.
 *
 * @param build whether only the build of another needs it
 * @param path its file in the container; empty for a folder or a repository
 * @param origin in the form of direct_url.json
 * @param exact false if pip is too old to tell it from what is installed already
 * @param direct whether it was named by its address
 * @param order its place among those that pip would install, from 1
 */
record PipChoice(
    boolean build,
    String name,
    String version,
    String path,
    Map<String, Object> origin,
    boolean exact,
    boolean direct,
    boolean requested,
    int order,
    List<String> options) {

  Pin file(Descriptor blob, Mirrors mirrors) {
    String file = path.substring(path.lastIndexOf('/') + 1);
    String arch = file.endsWith(".whl") ? file.replaceAll(".*-|\\.whl$", "") : "source";
    String url = mirrors.revert(url());
    Pin.Kind kind = build ? Pin.Kind.PIP_BUILD : Pin.Kind.PIP;
    Pin.Python facts = exact && !build ? facts(url, Collections.emptySortedMap()) : null;
    return new Pin(
        kind, name, version, arch, file, url, blob.digest(), blob.size(), 0, facts, null);
  }

  /** A folder's or a repository's pin. */
  Pin tree(Sources sources) throws IOException {
    JsonNode vcs = Json.tree(origin).path("vcs_info");
    if (build || !vcs.path("vcs").asText("git").equals("git")) {
      throw new VarveException(
          "cannot pin %s from %s: a repository must be git's, and a build requirement a wheel or an sdist; install it in a run step"
              .formatted(name, Url.redact(url())));
    }
    if (vcs.isMissingNode()) {
      return tree(Pin.Kind.PIP_FOLDER, url(), Collections.emptySortedMap());
    }
    String commit = vcs.path("commit_id").asText();
    GitSource git = tree(Pin.Kind.PIP_GIT, commit, Collections.emptySortedMap()).commit();
    return tree(Pin.Kind.PIP_GIT, commit, sources.pin(git).tags());
  }

  private Pin tree(Pin.Kind kind, String id, SortedMap<String, String> tags) {
    String file = kind == Pin.Kind.PIP_GIT ? id : PackageUrls.fileName(id);
    return new Pin(
        kind, name, version, "source", file, url(), Digest.of(id), 0, 0, facts(url(), tags), null);
  }

  private Pin.Python facts(String url, SortedMap<String, String> tags) {
    Map<String, Object> directUrl = new TreeMap<>(origin);
    directUrl.put("url", Url.of(url).toString());
    return new Pin.Python(requested, direct ? directUrl : Map.of(), options, tags, order);
  }

  private String url() {
    return String.valueOf(origin.get("url"));
  }
}

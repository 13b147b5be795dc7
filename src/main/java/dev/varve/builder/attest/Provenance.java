package dev.varve.builder.attest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.input.lock.LockFile;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Writes SLSA provenance as an in-toto statement. It holds no time and no identity of a machine, so
 * whoever reproduces the image reproduces this too.
 *
 * @see <a href="https://slsa.dev/spec/v1.0/provenance">The format</a>
 */
final class Provenance {
  static final String MEDIA_TYPE = "application/vnd.in-toto+json";
  static final String PREDICATE_TYPE = "https://slsa.dev/provenance/v1";

  private Provenance() {}

  static ObjectNode of(BuildFacts facts) {
    ObjectNode statement = Json.object().put("_type", "https://in-toto.io/Statement/v1");
    statement.putArray("subject").add(resource(facts.imageName(), facts.image().digest()));
    ObjectNode predicate = statement.put("predicateType", PREDICATE_TYPE).putObject("predicate");
    ObjectNode definition =
        predicate.putObject("buildDefinition").put("buildType", "urn:varve:build-type:v1");
    definition.set("externalParameters", parameters(facts));
    definition.putArray("resolvedDependencies").addAll(dependencies(facts));
    ObjectNode run = predicate.putObject("runDetails");
    run.putObject("builder")
        .put("id", "urn:varve:builder")
        .putObject("version")
        .put("varve", Varve.version());
    ArrayNode byproducts = run.putArray("byproducts");
    for (LayerFacts layer : facts.layers()) {
      ObjectNode content = resource(layer.name(), layer.content());
      content
          .putObject("annotations")
          .put("key", layer.key().toString())
          .put("shipped", layer.shipped());
      byproducts.add(content);
    }
    return statement;
  }

  private static ObjectNode parameters(BuildFacts facts) {
    ObjectNode parameters =
        Json.object().put("image", facts.imageName()).put("base", facts.base().source());
    facts.buildBase().ifPresent(build -> parameters.put("buildBase", build.source()));
    parameters.set("targets", Json.tree(facts.targets().names()));
    ArrayNode layers = parameters.putArray("layers");
    for (LayerFacts layer : facts.layers()) {
      ObjectNode values = layers.addObject().put("name", layer.name()).putObject("parameters");
      new TreeMap<>(layer.parameters()).forEach(values::put);
    }
    return parameters;
  }

  /** All that was fetched, including signing keys and packages that a later layer upgraded. */
  private static List<ObjectNode> dependencies(BuildFacts facts) {
    List<Material> materials = new ArrayList<>();
    List<LockFile.BaseLock> bases =
        Stream.concat(Stream.of(facts.base()), facts.buildBase().stream()).toList();
    bases.forEach(
        base -> base.pins().forEach(pin -> materials.add(Material.of(pin, base.system()))));
    for (LayerFacts layer : facts.layers()) {
      layer.pins().forEach(pin -> materials.add(Material.of(pin, layer.system())));
      materials.addAll(SourceMaterials.of(layer));
    }
    return Stream.concat(
            bases.stream()
                .flatMap(
                    base ->
                        Stream.ofNullable(base.digest())
                            .map(digest -> resource(base.source(), digest))),
            materials.stream()
                .filter(material -> material.sha256().isPresent() || !material.commit().isEmpty())
                .sorted(Comparator.comparing(Material::purl))
                .distinct()
                .map(Provenance::resource))
        .toList();
  }

  private static ObjectNode resource(Material material) {
    ObjectNode resource = Json.object().put("name", material.name()).put("uri", material.purl());
    ObjectNode digests = resource.putObject("digest");
    material.sha256().ifPresent(sha256 -> digests.put("sha256", sha256.hex()));
    if (!material.commit().isEmpty()) {
      digests.put("gitCommit", material.commit());
    }
    return material.url().isEmpty() ? resource : resource.put("downloadLocation", material.url());
  }

  private static ObjectNode resource(String name, Digest digest) {
    ObjectNode resource = Json.object().put("name", name);
    resource.putObject("digest").put("sha256", digest.hex());
    return resource;
  }
}

package dev.varve.builder.attest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.inspect.database.InstalledPackage;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes a CycloneDX 1.6 bill of materials.
 *
 * @see <a href="https://cyclonedx.org/docs/1.6/json/">The format</a>
 */
final class Sbom {
  static final String MEDIA_TYPE = "application/vnd.cyclonedx+json";

  private static final String TRIVY = "aquasecurity:trivy:";

  private Sbom() {}

  static ObjectNode of(BuildFacts facts, List<InstalledPackage> packages) {
    ObjectNode bom = Json.object().put("bomFormat", "CycloneDX").put("specVersion", "1.6");
    bom.put("version", 1).set("metadata", metadata(facts));
    ArrayNode components = bom.putArray("components");
    String id = facts.base().system().id();
    ObjectNode system =
        component(
            "operating-system",
            Purl.vendor(facts.base().system()),
            facts.base().system().version());
    addProperty(system, "syft:distro:id", id);
    addProperty(system, "syft:distro:versionID", facts.base().system().version());
    components.add(system);
    components.add(
        withHash(component("container", facts.base().source(), ""), facts.base().digest()));
    facts
        .buildBase()
        .ifPresent(
            build ->
                components.add(
                    withHash(component("container", build.source(), ""), build.digest())));
    ArrayNode dependsOn =
        bom.putArray("dependencies").addObject().put("ref", purl(facts)).putArray("dependsOn");
    for (Inventory.Item item : Inventory.of(facts, packages)) {
      components.add(library(item));
      if (item.shipped()) {
        dependsOn.add(item.material().purl());
      }
    }
    // Optional in the schema, but tools ask for it. Drawn from the content, it is reproducible.
    return bom.put("serialNumber", "urn:uuid:" + UUID.nameUUIDFromBytes(Json.bytes(bom)));
  }

  private static ObjectNode metadata(BuildFacts facts) {
    Digest digest = facts.image().digest();
    ObjectNode image =
        withHash(component("container", facts.imageName(), digest.toString()), digest);
    image.put("bom-ref", purl(facts)).put("purl", purl(facts));
    if (!facts.targets().isEmpty()) {
      addProperty(image, "varve:targets", facts.targets().join(";"));
    }
    ObjectNode metadata = Json.object().set("component", image);
    metadata
        .putObject("tools")
        .putArray("components")
        .add(component("application", "varve", Varve.version()));
    return metadata;
  }

  private static String purl(BuildFacts facts) {
    String name = facts.imageName().replaceFirst(".*/", "").replaceFirst("[:@].*", "");
    return Purl.of(
        List.of("oci", name.toLowerCase(Locale.ROOT)), facts.image().digest().toString(), Map.of());
  }

  private static ObjectNode library(Inventory.Item item) {
    Material material = item.material();
    String purl =
        item.installed()
            .map(found -> Purl.withUpstream(material.purl(), found))
            .orElse(material.purl());
    ObjectNode library = component("library", material.name(), material.version());
    library.put("bom-ref", material.purl()).put("purl", purl);
    library.put("scope", item.shipped() ? "required" : "excluded");
    withHash(library, material.sha256().orElse(null));
    if (!material.url().isEmpty()) {
      library
          .putArray("externalReferences")
          .addObject()
          .put("type", material.commit().isEmpty() ? "distribution" : "vcs")
          .put("url", material.url());
    }
    addProperty(library, "varve:layer", item.layer());
    if (!material.commit().isEmpty()) {
      addProperty(library, "varve:commit", material.commit());
    }
    for (InstalledPackage found : item.installed().stream().toList()) {
      if (!found.source().isEmpty()) {
        addProperty(library, TRIVY + "SrcName", found.sourceName());
        addProperty(library, TRIVY + "SrcVersion", found.sourceVersion());
      }
      if (!found.module().isEmpty()) {
        addProperty(library, TRIVY + "Modularitylabel", found.module());
      }
    }
    return library;
  }

  private static ObjectNode component(String type, String name, String version) {
    ObjectNode component = Json.object().put("type", type).put("name", name);
    return version.isEmpty() ? component : component.put("version", version);
  }

  private static ObjectNode withHash(ObjectNode component, @Nullable Digest hash) {
    if (hash != null) {
      component.putArray("hashes").addObject().put("alg", "SHA-256").put("content", hash.hex());
    }
    return component;
  }

  private static void addProperty(ObjectNode component, String name, String value) {
    component.withArrayProperty("properties").addObject().put("name", name).put("value", value);
  }
}

package dev.varve.cli.report;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Sizes;
import dev.varve.builder.pipeline.BuildPlan;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.stage.StageStep;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A plan, for people and for scripts. */
public record PlanReport(String cell, BuildPlan plan) {
  private static final int LONGEST_LINE = 48;

  public List<String> warnings() {
    List<String> warnings = new ArrayList<>(plan.recipe().warnings());

    if (plan.diskNeeded() > plan.diskFree()) {
      warnings.add(
          "the disk is too small for this build; see 'varve gc', and 'varve prune-host' on a CI runner");
    }
    return warnings;
  }

  public String text() {
    boolean dockerfile = plan.stages().isPresent();
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("LAYER", dockerfile ? "LINE" : "JOBS", "STATUS")));
    for (BuildPlan.Entry entry : plan.layers()) {
      Node node = entry.node();
      String jobs = entry.jobs().compile() + " (link " + entry.jobs().link() + ")";
      String reason = entry.status() == BuildPlan.Status.BUILD ? ": " + entry.reason() : "";
      String name = node.name() + (node.shipped() ? "" : " (not shipped)");
      rows.add(
          List.of(
              name,
              dockerfile
                  ? node.layer().position().line() + ": " + StageStep.of(node).summary(LONGEST_LINE)
                  : entry.jobs().equals(Machine.Jobs.SERIAL) ? "" : jobs,
              status(entry) + reason));
    }
    Targets targets = plan.recipe().targets();
    String system =
        plan.system().map(os -> (os.id() + " " + os.version()).strip() + ", ").orElse("");
    String cached = plan.baseCached() ? "cached" : "not cached";
    return (cell.isEmpty() ? "" : "Cell: " + cell + "\n")
        + "Base: %s (%s%s)\n".formatted(plan.base(), system, cached)
        + plan.buildBase().map(base -> "Built on: " + base + "\n").orElse("")
        + plan.recipe().accounts().stream()
            .map(account -> "Account: " + account.name() + "\n")
            .collect(joining())
        + (targets.isEmpty() ? "" : "Targets: " + targets.join(", ") + "\n")
        + plan.stages().stream()
            .flatMap(stages -> stages.notices().stream())
            .map(text -> text + "\n")
            .collect(joining())
        + "\n%s\nDisk: %s%s is free.\n"
            .formatted(Formats.table(rows), disk(), Sizes.format(plan.diskFree()));
  }

  private String disk() {
    String known =
        plan.diskNeeded() == 0 ? "" : "about " + Sizes.format(plan.diskNeeded()) + " is needed; ";
    Stream<Node> nodes = plan.layers().stream().map(BuildPlan.Entry::node);
    boolean packages =
        nodes.anyMatch(
            node -> plan.unsized().contains(node.name()) && node.work().actions().isEmpty());
    String unknown = "no size is known for " + String.join(", ", plan.unsized());
    return plan.unsized().isEmpty() || plan.stages().isPresent()
        ? known
        : known + unknown + (packages ? " ('varve lock' finds that of packages); " : "; ");
  }

  public ObjectNode json() {
    ObjectNode root = Json.object().put("name", plan.recipe().name());
    ObjectNode base =
        root.putObject("base").put("source", plan.base()).put("cached", plan.baseCached());
    plan.system().ifPresent(system -> base.set("system", Json.tree(system)));
    plan.buildBase().ifPresent(source -> root.put("buildBase", source));
    root.set("accounts", Json.tree(plan.recipe().accounts()));
    root.set("targets", Json.tree(plan.recipe().targets().names()));
    plan.stages().ifPresent(stages -> root.set("config", redact(stages.settings().deepCopy())));
    ArrayNode layers = root.putArray("layers");
    plan.layers().forEach(entry -> layers.add(layer(entry)));
    root.putObject("disk")
        .put("needed", plan.diskNeeded())
        .put("free", plan.diskFree())
        .set("unsized", Json.tree(plan.unsized()));
    root.set("warnings", Json.tree(warnings()));
    return root;
  }

  private static String status(BuildPlan.Entry entry) {
    return switch (entry.status()) {
      case CACHED -> "cached";
      case BUILD -> "build";
      case DEPENDS -> entry.reason();
    };
  }

  private static ObjectNode layer(BuildPlan.Entry entry) {
    Node node = entry.node();
    Work work = node.work();
    ObjectNode layer =
        Json.object()
            .put("name", node.name())
            .put("status", status(entry))
            .put("reason", entry.reason())
            .put("shipped", node.shipped());
    entry.key().ifPresent(key -> layer.put("key", key.toString()));
    layer.set("needs", Json.tree(node.needs()));
    if (work.actions().stream().anyMatch(StageStep.class::isInstance)) {
      return layer
          .put("line", node.layer().position().line())
          .setAll((ObjectNode) redact(StageStep.of(node).json()));
    }
    layer.set("parameters", Json.tree(node.layer().parameters()));
    node.layer().hip().ifPresent(hip -> layer.set("targets", Json.tree(hip.targets().names())));
    layer.putObject("jobs").put("compile", entry.jobs().compile()).put("link", entry.jobs().link());
    layer.put("network", node.layer().sandbox().network());
    layer.set("devices", Json.tree(node.layer().sandbox().devices()));
    layer.set("simulatedGpus", Json.tree(node.layer().sandbox().simulatedGpus().names()));
    ArrayNode repositories = layer.putArray("repositories");
    Packages packages = work.packages().orElse(Packages.NONE);
    packages.repositories().forEach(repository -> repositories.add(repository(repository)));
    for (Packages.Suite suite : packages.suites()) {
      ObjectNode json = repositories.addObject().put("suite", suite.name());
      json.put("priority", suite.priority()).set("components", Json.tree(suite.components()));
    }
    layer.set("packages", Json.tree(packages.install()));
    layer.set("unpack", Json.tree(packages.unpack()));
    work.conda()
        .ifPresent(
            conda ->
                layer.set(
                    "conda",
                    Json.tree(
                        Map.of(
                            "packages",
                            conda.packages(),
                            "channels",
                            conda.channels(),
                            "prefix",
                            conda.prefix()))));
    work.pip().ifPresent(pip -> layer.set("pip", pip(pip)));
    layer.set("files", Json.tree(work.files()));
    ArrayNode sources = layer.putArray("sources");
    work.sources().forEach(source -> sources.add(source.json().put("into", source.into())));
    layer.set("environment", Json.tree(entry.environment()));
    redact(layer);
    layer.put("script", Script.of(node.layer(), RecipeCredentials.REMOVED).whole());
    layer.set("include", Json.tree(node.layer().output().include()));
    layer.set("exclude", Json.tree(node.layer().output().exclude()));
    layer.set("export", Json.tree(node.layer().output().export()));
    return layer;
  }

  private static JsonNode redact(JsonNode json) {
    if (json instanceof ObjectNode object) {
      object.properties().forEach(field -> field.setValue(redact(field.getValue())));
    }
    for (int i = 0; json instanceof ArrayNode array && i < array.size(); i++) {
      array.set(i, redact(array.get(i)));
    }
    return json.isTextual() ? Json.tree(Url.redact(json.asText())) : json;
  }

  private static ObjectNode repository(Packages.Repository repository) {
    ObjectNode json = Json.object().put("name", repository.name()).put("url", repository.url());
    if (!repository.suite().isEmpty()) {
      json.put("suite", repository.suite()).set("components", Json.tree(repository.components()));
    }
    repository.priority().ifPresent(priority -> json.put("priority", priority));
    repository.pin().ifPresent(pin -> json.put("pin", pin));
    return json.set("key", Json.tree(repository.key()));
  }

  private static ObjectNode pip(Pip pip) {
    ObjectNode json = Json.object().put("python", pip.python()).put("buildOnly", pip.buildOnly());
    json.set("packages", Json.tree(pip.packages()));
    json.set("requirements", Json.tree(pip.requirements()));
    json.setAll((ObjectNode) Json.tree(pip.choice()));
    json.set(
        "indexes",
        Json.tree(Stream.concat(pip.indexUrl().stream(), pip.extraIndexUrls().stream()).toList()));

    pip.venv().ifPresent(venv -> json.put("venv", venv));
    return json;
  }
}

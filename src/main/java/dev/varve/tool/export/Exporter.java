package dev.varve.tool.export;

import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.builder.pipeline.OpenRecipe;
import dev.varve.format.tar.Name;
import dev.varve.input.packages.Installer;
import dev.varve.input.packages.Micromamba;
import dev.varve.input.packages.PipInstaller;
import dev.varve.input.source.SigningKeys;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Environment;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Writes a Dockerfile for Docker's classic builder and for BuildKit. Whatever a user wrote goes
 * into quoted shell, so Docker expands none of it. Sources and keys are fetched and verified here.
 */
public record Exporter(Store store, Network network, OpenRecipe open) {
  private static final List<String> OWN_SCRIPTS =
      List.of("stage.sh", "credentials.sh", "remove.sh", "finish.sh");
  private static final String PACKAGE_SCRIPTS =
      "apt-suites.sh conda.sh deb-unpack.sh local-packages.sh pip-environment.sh"
          + " preferences.sh rpm-unpack.sh rpm-verify.sh";

  /** Refuses a folder in which an export would meet other files. */
  public static void requireEmpty(Path folder) throws IOException {
    if (Files.exists(folder)) {
      try (Stream<Path> files =
          Files.isDirectory(folder) ? Files.list(folder) : Stream.of(folder)) {
        if (files.findAny().isPresent()) {
          throw new InputException(
              folder + " is not an empty folder; remove it, or name another with --output");
        }
      }
    }
  }

  /** Fills an empty folder, and returns how its Dockerfile falls short of the recipe. */
  public List<String> export(ImageFile file, Path folder) throws IOException {
    Recipe recipe = open.recipe();
    Graph graph = Graph.of(recipe.layers());
    List<String> warnings = new ArrayList<>(recipe.warnings());

    warnings.addAll(Losses.of(open, graph));
    if (Files.exists(file.lockPath()) && graph.nodes().stream().anyMatch(Node::resolvesNames)) {
      warnings.add(
          "the Dockerfile installs the packages of the day, not those in "
              + file.lockPath().getFileName());
    }
    if (!network.mirrors().rules().isEmpty() || network.extraCertificates().isPresent()) {
      warnings.add(
          "mirrors and extra certificates serve this export, but not the Dockerfile's package managers");
    }

    if (file.runtimeBase().isPresent()) {
      warnings.add(
          "the Dockerfile makes the whole image, which stays on its base; 'runtime-base' serves only --runtime");
    }

    BuildContext context = new BuildContext();
    if (graph.nodes().stream().anyMatch(node -> node.work().conda().isPresent())) {
      Micromamba solver =
          new Micromamba(
              new Installer.Tools(
                  store,
                  open.downloads(),
                  new SigningKeys(store, open.downloads()),
                  network,
                  open.sources()));
      context.addTar(
          "varve/micromamba.tar", solver.program(solver.client(), Name.of("micromamba")));
    }

    Stages stages = new Stages(graph);
    UrlSecrets secrets = new UrlSecrets(graph, open.base().config().environment());
    List<String> parts = new ArrayList<>(List.of(from(context)));
    context.add("varve/steps.sh", Script.library());
    OWN_SCRIPTS.forEach(name -> context.add("varve/" + name, Varve.resource(Exporter.class, name)));
    Stream.concat(Stream.of(PACKAGE_SCRIPTS.split(" ")), PipInstaller.SCRIPTS.stream())
        .forEach(name -> context.add("varve/" + name, Varve.resource(Installer.class, name)));
    for (Node node : graph.nodes()) {
      Map<String, String> environment =
          Environment.withDerived(
              Environment.ofStep(
                  open.base().config().environment(),
                  node,
                  graph,
                  Environment.seenBy(node, recipe.settings(), /* onlyWheels= */ false)),
              node.layer());
      String home = stages.id(node) + "/";
      Map<String, String> hidden = secrets.hide(node, environment);
      boolean copied = stages.isCopied(node);
      String script =
          LayerScript.of(
              node,
              recipe.accounts(),
              secrets.ids(),
              hidden,
              secrets.logins(node),
              copied,
              network.allowExpired());
      context.add(home + "layer.sh", script);
      addInputs(node, home, context);
      parts.add(stages.of(node, secrets.neededBy(script)));
    }
    stages.exports().ifPresent(parts::add);
    if (!recipe.accounts().isEmpty()) {
      context.add("varve/accounts.sh", LayerScript.ofAccounts(recipe.accounts()));
    }
    parts.add(stages.image(!recipe.accounts().isEmpty()) + Instructions.of(open, graph));
    warnings.addAll(secrets.instructions());
    String header =
        secrets.instructions().stream().map(line -> "# Note: " + line + ".\n").collect(joining());
    context.add("Dockerfile", header + String.join("\n", parts));
    context.write(folder);
    return warnings;
  }

  private String from(BuildContext context) {
    String text =
        "# Exported by Varve. Each layer is a stage, whose work is in its folder's layer.sh.\n"
            + "FROM %s AS %s\n".formatted(open.baseName().orElse("scratch"), Stages.BASE);
    if (open.baseName().isEmpty()) {
      context.addTar("base.tar", new Flattened(open.base()));
      return text + "ADD base.tar /\n";
    }
    return open.base().config().settings().path("User").asText().isEmpty()
        ? text
        : text + "USER 0:0\n";
  }

  private void addInputs(Node node, String home, BuildContext context) throws IOException {
    Work work = node.work();
    for (int i = 0; i < work.sources().size(); i++) {
      Source source = work.sources().get(i);
      if (!(source instanceof DebianSource || source instanceof LayerSource)) {
        context.addTar(home + LayerScript.sourceFile(i), open.sources().open(source));
      }
    }
    for (int i = 0; i < work.patches().size(); i++) {
      Work.Patch patch = work.patches().get(i);
      context.add(
          home + Script.patchPath(i, patch).substring("/varve/".length()),
          Files.readAllBytes(patch.file()));
    }
    SigningKeys keys = new SigningKeys(store, open.downloads());
    for (Packages.Repository repository :
        node.packages().map(Packages::repositories).orElse(List.of())) {
      context.add(
          home + LayerScript.keyFile(repository), store.read(keys.resolve(repository).blob()));
    }
  }
}

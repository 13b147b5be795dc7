package dev.varve.tool.export;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import dev.varve.builder.copy.AccountFiles;
import dev.varve.format.oci.Digest;
import dev.varve.format.url.Url;
import dev.varve.input.packages.PipInstaller;
import dev.varve.recipe.Conda;
import dev.varve.recipe.Layer;
import dev.varve.recipe.NewAccount;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.RecipeCredentials;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** One layer's {@code layer.sh}: calls of {@code stage.sh} around the script that Varve runs. */
final class LayerScript {
  private final Node node;
  private final StringBuilder text =
      new StringBuilder("#!/bin/bash\nsource /varve/stage.sh\nsource /varve/steps.sh\n\n");

  private LayerScript(Node node) {
    this.node = node;
  }

  /**
   * A node's script, in which only placeholders may stand for credentials.
   *
   * @param logins the URLs, with credentials, of the repositories that its package manager sees
   * @param copied whether the layer's changes are set aside for other stages
   */
  static String of(
      Node node,
      List<NewAccount> accounts,
      RecipeCredentials ids,
      Map<String, String> environment,
      List<String> logins,
      boolean copied,
      boolean allowExpired) {
    LayerScript script = new LayerScript(node);
    Layer.Resources resources = node.layer().resources();
    environment.forEach((name, value) -> script.call("export", name + "=" + value));
    script.text.append('\n');
    script.call(
        "stage_begin",
        Long.toString(resources.compileMemory()),
        Long.toString(resources.linkMemory()));
    if (allowExpired) {
      script.call("stage_allow_expired");
    }
    if (!logins.isEmpty()) {
      script.call("stage_login", logins.stream());
    }
    script.sources();
    if (copied) {
      script.call("stage_watch", node.cacheFolders().stream());
    }
    node.work().files().forEach(copy -> script.copy(copy, accounts));
    node.packages().ifPresent(packages -> script.packages(packages, ids));
    Script work = Script.of(node.layer(), ids);
    script.text.append(work.preparation());
    node.work().conda().ifPresent(conda -> script.conda(conda, ids));
    node.work().pip().ifPresent(pip -> script.pip(pip, ids));
    script.text.append(work.steps());
    if (copied) {
      script.call("stage_capture", node.layer().output().exclude().stream().map(LayerScript::glob));
      if (!node.layer().output().export().isEmpty()) {
        script.call("stage_export", node.layer().output().export().stream());
      }
      script.text.append(work.check());
    } else {
      script.call("stage_finish");
    }
    return script.text.toString();
  }

  /** The script that ends the last stage of an image with accounts. */
  static String ofAccounts(List<NewAccount> accounts) {
    StringBuilder text = new StringBuilder("#!/bin/bash\nsource /varve/stage.sh\n");
    for (NewAccount account : accounts) {
      text.append(
          line(
              "stage_account",
              Stream.concat(
                  Stream.of(account.name(), Integer.toString(account.uid()), account.home()),
                  account.groups().stream())));
    }
    return text + "stage_finish\n";
  }

  /** Where another layer's exports arrive. */
  static String exportsFolder(int index) {
    return "/varve/sources/" + (index + 1);
  }

  /** Where a source's files lie in the layer's folder. */
  static String sourceFile(int index) {
    return "sources/" + (index + 1) + ".tar";
  }

  /** Where a repository's key lies in the layer's folder. */
  static String keyFile(Packages.Repository repository) {
    return "keys/" + repository.name() + ".asc";
  }

  private void sources() {
    List<Source> sources = node.work().sources();
    for (int i = 0; i < sources.size(); i++) {
      if (sources.get(i) instanceof DebianSource debian) {
        String sha256 = debian.sha256().map(Digest::hex).orElse("");
        call("stage_debian_source", debian.name(), debian.suite(), sha256, debian.into());
      } else if (sources.get(i) instanceof LayerSource layer) {
        call("stage_exports_of", exportsFolder(i), layer.into());
      } else {
        call("stage_source", "/varve/" + sourceFile(i));
      }
    }
  }

  /** The image gains its accounts last, so here they go by their numbers. */
  private void copy(Work.FileCopy copy, List<NewAccount> accounts) {
    Map<String, Object> numbers = new HashMap<>();
    for (NewAccount account : accounts) {
      for (String group : account.groups()) {
        String[] parts = group.split(":", 2);
        Optional.<Object>ofNullable(
                parts.length == 2 ? parts[1] : AccountFiles.GPU_GROUPS.get(group))
            .ifPresent(gid -> numbers.put(parts[0], gid));
      }
      numbers.put(account.name(), account.uid());
    }
    String owner =
        Splitter.on(':')
            .splitToStream(copy.owner())
            .map(name -> numbers.containsKey(name) ? name + "=" + numbers.get(name) : name)
            .collect(joining(":"));
    call("stage_copy", copy.from(), copy.to(), owner, copy.mode());
  }

  private void conda(Conda conda, RecipeCredentials ids) {
    call(
        "stage_conda",
        Streams.concat(
            Stream.of(conda.prefix()),
            ids.in(conda.channels()).stream().map("--channel="::concat),
            conda.packages().stream()));
  }

  private void packages(Packages packages, RecipeCredentials ids) {
    for (Packages.Repository repository : packages.repositories()) {
      call(
          "stage_repository",
          repository.name(),
          Url.redact(repository.url()),
          "/varve/" + keyFile(repository),
          repository.priority().isPresent()
              ? Integer.toString(repository.priority().getAsInt())
              : "",
          repository.suite(),
          String.join(" ", repository.components()),
          repository.pin().orElse(""));
    }
    for (Packages.Suite suite : packages.suites()) {
      call(
          "stage_suite",
          suite.name(),
          String.join(" ", suite.components()),
          Integer.toString(suite.priority()));
    }
    packages.repositories().stream()
        .filter(Packages.Repository::isPinnedByHost)
        .forEach(each -> call("stage_narrow_priority", each.name(), each.suite()));
    if (!packages.unpack().isEmpty()) {
      call("stage_unpack", ids.in(packages.unpack()).stream());
    }
    if (!packages.install().isEmpty()) {
      Packages.Preferences preferences = packages.preferences();
      if (!preferences.equals(Packages.Preferences.NONE)) {
        call(
            "stage_prefer",
            Stream.of(preferences.optional(), preferences.hold())
                .map(names -> String.join("\n", names)));
      }
      if (packages.installsFiles()) {
        call(
            "stage_files",
            packages.install().stream().filter(Packages::isFile).collect(joining("\n")));
      }
      call(
          "stage_install",
          ids.in(packages.install()).stream().filter(name -> !Packages.isFile(name)));
    } else if (!packages.unpack().isEmpty()) {
      call("stage_forget_repositories");
    }
  }

  private void pip(Pip pip, RecipeCredentials ids) {
    String venv = pip.buildOnly() ? PipInstaller.BUILD_VENV : pip.venv().orElse("");
    List<String> arguments = new ArrayList<>(List.of(pip.python(), venv));
    if (!pip.packages().isEmpty() || !pip.requirements().isEmpty()) {
      pip.indexUrl().ifPresent(url -> arguments.add("--index-url=" + url));
      pip.extraIndexUrls().forEach(url -> arguments.add("--extra-index-url=" + url));
      arguments.addAll(PipInstaller.fileArguments(pip));
      arguments.add("--");
      arguments.addAll(pip.packages());
    }
    call("stage_pip", ids.in(arguments).stream());
    if (pip.buildOnly()) {
      text.append("PATH=" + PipInstaller.BUILD_VENV + "/bin:$PATH\n");
    }
  }

  /** To bash, a final {@code **} means the folder too. */
  private static String glob(String pattern) {
    return pattern.replaceAll("/+$", "").replaceFirst("(^|/)\\*\\*$", "$1*");
  }

  private void call(String function, String... arguments) {
    call(function, Stream.of(arguments));
  }

  private void call(String function, Stream<String> arguments) {
    text.append(line(function, arguments));
  }

  private static String line(String function, Stream<String> arguments) {
    return function
        + arguments.map(argument -> " " + Script.quote(argument)).collect(joining())
        + "\n";
  }
}

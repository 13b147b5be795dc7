package dev.varve.recipe.plan;

import com.google.common.collect.Maps;
import dev.varve.format.url.Url;
import dev.varve.format.url.UrlCredentials;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Step;
import dev.varve.recipe.Work;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Finds, removes or replaces the credentials in a recipe's URLs. */
public final class RecipeCredentials {
  public static final RecipeCredentials REMOVED = new RecipeCredentials(url -> "");

  /** In a script, user info with any other character is shell, a pattern or a format string. */
  private static final Pattern LITERAL = Pattern.compile("(?:[\\w.~:@+=!-]++|%\\p{XDigit}{2})++");

  private final Function<Url, String> replacement;

  /** {@code replacement} gives a URL's new user info; empty for none. */
  public RecipeCredentials(Function<Url, String> replacement) {
    this.replacement = replacement;
  }

  /** What a recipe's pinned files may need to be downloaded. */
  public static UrlCredentials of(Recipe recipe) {
    List<Url> urls = new ArrayList<>();
    List<String> texts = new ArrayList<>(recipe.settings().env().values());
    for (Layer layer : recipe.layers()) {
      Work work = layer.work();
      for (Packages.Repository repository :
          work.packages().map(Packages::repositories).orElse(List.of())) {
        urls.add(Url.of(repository.url()));
        urls.add(Url.of(repository.key().url()));
      }
      for (Pip pip : work.pip().stream().toList()) {
        pip.indexUrl().map(Url::of).ifPresent(urls::add);
        pip.extraIndexUrls().stream().map(Url::of).forEach(urls::add);
        texts.addAll(pip.packages());
      }
      // For pip, these may name an index too.
      texts.addAll(work.buildEnv().values());
      texts.addAll(layer.settings().env().values());
    }
    texts.forEach(text -> urls.addAll(Url.findAll(text)));
    return new UrlCredentials(urls);
  }

  /** The layer with its parameters and its work rewritten. */
  public Layer in(Layer layer) {
    return new Layer(
        layer.name(),
        layer.position(),
        in(layer.parameters()),
        layer.needs(),
        layer.hip(),
        in(layer.work()),
        layer.sandbox(),
        layer.output(),
        layer.resources(),
        layer.settings());
  }

  public Map<String, String> in(Map<String, String> values) {
    return new LinkedHashMap<>(Maps.transformValues(values, this::text));
  }

  private Work in(Work work) {
    return new Work(
        texts(work.buildPackages()),
        in(work.buildEnv()),
        work.sources().stream().map(source -> source.withAddress(this::text)).toList(),
        work.packages().map(this::packages),
        work.patches(),
        work.edits().stream()
            .map(edit -> new Work.Edit(edit.files(), text(edit.find()), text(edit.replace())))
            .toList(),
        work.pip().map(this::pip),
        work.steps().stream().map(this::step).toList(),
        work.check().map(this::script));
  }

  private Packages packages(Packages packages) {
    return new Packages(
        packages.repositories().stream().map(this::repository).toList(),
        texts(packages.install()),
        texts(packages.unpack()),
        packages.runtime().map(this::texts),
        packages.suites(),
        packages.preferences());
  }

  private Packages.Repository repository(Packages.Repository repository) {
    return new Packages.Repository(
        repository.name(),
        text(repository.url()),
        repository.suite(),
        repository.components(),
        repository.priority(),
        repository.pin(),
        new Packages.Key(text(repository.key().url()), repository.key().fingerprints()));
  }

  private Pip pip(Pip pip) {
    return new Pip(
        pip.python(),
        texts(pip.packages()),
        pip.requirements(),
        pip.indexUrl().map(this::text),
        texts(pip.extraIndexUrls()),
        pip.venv(),
        pip.buildOnly());
  }

  private Step step(Step step) {
    if (step instanceof Step.CMake cmake) {
      return new Step.CMake(
          cmake.program(),
          cmake.source(),
          cmake.buildFolder(),
          cmake.prefix(),
          cmake.buildType(),
          cmake.generator(),
          in(cmake.options()),
          cmake.targets(),
          cmake.install());
    }
    if (step instanceof Step.Autotools autotools) {
      return new Step.Autotools(
          autotools.source(),
          texts(autotools.bootstrap()),
          autotools.configure(),
          autotools.prefix(),
          texts(autotools.options()));
    }
    return new Step.Run(script(((Step.Run) step).script()));
  }

  private String script(String script) {
    Predicate<Url> isLiteral = url -> LITERAL.matcher(url.credentials()).matches();
    return Url.replaceCredentials(
        script, url -> isLiteral.test(url) ? replacement.apply(url) : url.credentials());
  }

  private List<String> texts(List<String> texts) {
    return texts.stream().map(this::text).toList();
  }

  private String text(String text) {
    return Url.replaceCredentials(text, replacement);
  }
}

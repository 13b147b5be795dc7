package dev.varve.recipe.plan;

import com.google.common.collect.Maps;
import dev.varve.format.url.Url;
import dev.varve.format.url.UrlCredentials;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Recipe;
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
  public static final RecipeCredentials KEPT = new RecipeCredentials(Url::credentials);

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
      work.conda().ifPresent(conda -> texts.addAll(conda.channels()));
      // For pip, these may name an index too.
      texts.addAll(work.buildEnv().values());
      texts.addAll(layer.settings().env().values());
    }
    texts.forEach(text -> urls.addAll(Url.findAll(text)));
    return new UrlCredentials(urls);
  }

  /** Every URL in a recipe that has credentials. */
  public static List<Url> all(Recipe recipe) {
    List<Url> urls = new ArrayList<>(of(recipe).known());
    for (Layer layer : recipe.layers()) {
      layer.parameters().values().forEach(value -> urls.addAll(Url.findAll(value)));
      layer.work().sources().forEach(source -> source.address().map(Url::of).ifPresent(urls::add));
      Url.findAll(Script.of(layer).whole()).stream()
          .filter(url -> LITERAL.matcher(url.credentials()).matches())
          .forEach(urls::add);
    }
    return urls.stream().filter(Url::hasCredentials).toList();
  }

  public Map<String, String> in(Map<String, String> values) {
    return new LinkedHashMap<>(Maps.transformValues(values, this::in));
  }

  public List<String> in(List<String> texts) {
    return texts.stream().map(this::in).toList();
  }

  public String in(String text) {
    return Url.replaceCredentials(text, replacement);
  }

  String inScript(String script) {
    Predicate<Url> isLiteral = url -> LITERAL.matcher(url.credentials()).matches();
    return Url.replaceCredentials(
        script, url -> isLiteral.test(url) ? replacement.apply(url) : url.credentials());
  }
}

package dev.varve.builder.capture;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import dev.varve.format.url.Url;
import dev.varve.recipe.plan.Node;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a build holds in confidence. A step gets the secrets that it lists, in memory, and no step
 * may write any of them into a file.
 *
 * @param given by the names of {@code --secret}
 * @param urls whose passwords the recipe or a proxy has
 */
public record Secrets(Map<String, byte[]> given, List<Url> urls) {
  /** Fails if a layer lists one that is not given. */
  public void require(Node node) {
    for (String name : node.layer().sandbox().secrets()) {
      if (!given.containsKey(name)) {
        throw node.layer()
            .position()
            .error(
                "%s needs the secret '%s'; pass --secret %s=env:VARIABLE or --secret %s=FILE"
                    .formatted(node.name(), name, name, name));
      }
    }
  }

  public static List<String> mounts(Node node) {
    return node.layer().sandbox().secrets().isEmpty() ? List.of() : List.of("/run/secrets");
  }

  /**
   * With a {@code scratch} folder, it opens archives too. A secret of plain words counts only if it
   * is {@code listed}.
   */
  public SecretSearch search(Collection<String> listed, Optional<Path> scratch, String remedy) {
    Multimap<String, byte[]> all = ArrayListMultimap.create();
    given.forEach(
        (name, value) -> {
          if (listed.contains(name) || !SecretForms.isWords(new String(value, UTF_8).strip())) {
            all.put("the secret '" + name + "'", value);
          }
        });
    for (Url url : urls) {
      // Either half may be a token, and either a name that anybody might write.
      String login = Url.decode(url.encodedCredentials());
      Stream<String> tokens =
          Splitter.on(':')
              .limit(2)
              .splitToStream(login)
              .filter(half -> !SecretForms.isWords(half) && !url.printable().contains(half));
      Stream.concat(Stream.of(login).filter(both -> both.contains(":")), tokens)
          .forEach(text -> all.put("the password of " + url.printable(), text.getBytes(UTF_8)));
    }
    return new SecretSearch(all, scratch, remedy);
  }
}

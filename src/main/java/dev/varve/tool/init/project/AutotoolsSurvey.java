package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;
import static java.util.stream.Collectors.joining;

import dev.varve.tool.init.project.BuildSystem.AutotoolsBuild;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What an autoconf project needs. Its macros are searched, not expanded. */
record AutotoolsSurvey(Checkout checkout, List<String> options) implements NativeSurvey {
  static final String FILE = "configure.ac";

  private static final Pattern ARGUMENT =
      Pattern.compile("AC_ARG_(ENABLE|WITH)\\(\\s*\\[?([\\w-]+)");

  static AutotoolsSurvey of(Checkout checkout) {
    String text =
        Stream.concat(Stream.of(FILE), checkout.named(".*\\.m4").stream())
            .map(checkout::text)
            .collect(joining("\n"))
            .replaceAll("(?m)^\\s*(#|dnl).*", "");
    List<String> options =
        ARGUMENT
            .matcher(text)
            .results()
            .filter(found -> found.group(2).matches("(?i)hip|rocm") || takesTargets(found.group(2)))
            .map(found -> option(found.group(1).toLowerCase(Locale.ROOT), found.group(2)))
            .distinct()
            .toList();
    return new AutotoolsSurvey(checkout, options);
  }

  @Override
  public String file() {
    return FILE;
  }

  @Override
  public boolean usesHip() {
    return !options.isEmpty();
  }

  @Override
  public AutotoolsBuild report(Needs needs) {
    needs.use("autotools");
    String bootstrap =
        checkout.has("configure")
            ? ""
            : checkout.has("autogen.sh") ? "./autogen.sh" : "autoreconf --install";
    return new AutotoolsBuild(FILE, usesHip(), bootstrap, options);
  }

  private static boolean takesTargets(String name) {
    return USUAL.takesTargets(name.replace('-', '_'), "");
  }

  private static String option(String kind, String name) {
    return "--"
        + kind
        + "-"
        + name
        + (takesTargets(name) ? "=" + Setting.targets(name, ",").value() : "");
  }
}

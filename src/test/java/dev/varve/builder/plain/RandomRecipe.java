package dev.varve.builder.plain;

import static java.util.stream.Collectors.joining;

import dev.varve.testing.PipIndex;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Makes up a recipe from a seed. */
final class RandomRecipe {
  private static final List<Map<String, String>> BASE_VARIABLES =
      List.of(
          Map.of(),
          Map.of(
              "HOME",
              "/home/app",
              "TZ",
              "Asia/Tokyo",
              "LANG",
              "C",
              "PYTHONHASHSEED",
              "7",
              "PIP_CONSTRAINT",
              "/etc/limits.txt"));
  private static final List<String> VARIABLES =
      List.of(
          "FLAVOUR=mild",
          "FLAVOUR=two words",
          "ACCEPT_EULA=Y",
          "HOME=/seen",
          "TZ=Europe/Oslo",
          "LC_ALL=C",
          "LANG=POSIX",
          "USER=builder",
          "DEBIAN_FRONTEND=teletype",
          "PYTHONOPTIMIZE=1",
          "PYTHONPATH=/opt/target",
          "PYTHONUSERBASE=/opt/user",
          "PYTHONUTF8=1",
          "PYTHONSAFEPATH=1");
  private static final List<String> PIP_SETTINGS =
      List.of(
          "CONSTRAINT=/etc/limits.txt",
          "CONSTRAINT=limits.txt",
          "REQUIREMENT=/etc/always.txt",
          "PRE=1",
          "NO_DEPS=1",
          "UPGRADE=1",
          "IGNORE_INSTALLED=1",
          "FORCE_REINSTALL=1",
          "NO_COMPILE=0",
          "ONLY_BINARY=lib",
          "PREFER_BINARY=1",
          "QUIET=1",
          "TARGET=/opt/target",
          "PREFIX=/opt/prefix",
          "ROOT=/opt/root",
          "USER=1",
          "CONFIG_FILE=/etc/eager.conf",
          "REQUIRE_VIRTUALENV=0");
  private static final List<String> REQUIREMENTS =
      List.of(
          "lib",
          "lib==1.0",
          "lib>=2",
          "app",
          "App[gpu]",
          "kern",
          "kern-rocm",
          "a.patch",
          "twin",
          "spread",
          "odd.name",
          "padded",
          "built",
          "./folder",
          "addon; sys_platform == \"win32\"");
  private static final List<String> FOLDERS =
      List.of("/opt/t", "/opt/t/a", "/opt/t/a/b", "/etc", "/opt");
  private static final List<String> LITTER =
      List.of(
          "/var/log/app.log",
          "/var/log/app/today",
          "/var/cache/man/mine",
          "/var/cache/fontconfig/mine",
          "/etc/subuid-",
          "/tmp/left",
          "$HOME/.cache/mine");

  /** All but the variables that the manual says Varve adds. */
  private static final String SEEN =
      "{ id; umask; pwd; env | grep -Ev '^(.*JOBS|CMAKE_BUILD_PARALLEL_LEVEL|MAKEFLAGS|PARAM_.*|VARVE_.*|HOSTNAME|OLDPWD|SHLVL|_)=' | LC_ALL=C sort; } >/seen/";

  /** With a fate that is a command, it leaves half an object. */
  private static final String MAKEFILE =
      """
      all: $(patsubst %.c,/tree/%.o,$(wildcard part*.c)) $(if $(DEBUG),/tree/debug.o)
      /tree/debug.o:
      \techo debug >$@
      /tree/%.o: %.c
      \techo half >$@ && . ./fate.h && cat $< >$@
      """;

  private final Random random;
  private final Catalog catalog;
  final TwoWays recipe;

  /** How the recipe differed in an earlier build, whose build tree remains. */
  Optional<Consumer<Boolean>> past = Optional.empty();

  private String python;

  RandomRecipe(long seed, Catalog catalog) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.catalog = catalog;
    Base.Tools tools =
        any(
            List.of(
                Base.Tools.APT,
                Base.Tools.APT,
                Base.Tools.DNF,
                Base.Tools.DNF,
                Base.Tools.NO_TAR_OR_FIND));
    Map<String, String> env = any(BASE_VARIABLES);
    recipe = new TwoWays(new Base(tools, env, env.isEmpty() ? "" : "nobody"));
    python = any(List.of("python3", "python3", "/opt/old/bin/python", "/opt/newest/bin/python"));
    recipe.files.put("limits.txt", "lib==1.0\n");
    PipIndex.project("folder", "[]", "[]", "'folder'")
        .forEach((name, text) -> recipe.files.put("folder/" + name, text));
    vary(recipe.variables.env);
    if (oneIn(5)) {
      venv();
    }
    for (int count = 1 + random.nextInt(3); count > 0; count--) {
      layer();
    }
    if (oneIn(6)) {
      buildTree();
    }
  }

  /** A virtual environment that is found by PATH alone. It borrows its maker's pip. */
  private void venv() {
    TwoWays.Layer layer =
        recipe
            .layer()
            .run("pip=$(%s -c 'import pip; print(pip.__path__[0])')".formatted(python))
            .run(python + " -m venv --without-pip /opt/venv")
            .run("ln -s $pip /opt/venv/lib/python3*/site-packages");
    (oneIn(2) ? layer.variables : recipe.variables).path.add("/opt/venv/bin");
    python = "python3";
  }

  private void layer() {
    boolean packages = recipe.base.tools() != Base.Tools.NO_TAR_OR_FIND && oneIn(3);
    boolean pip = oneIn(3);
    List<Object> buildNeeds = new ArrayList<>();
    if (pip
        && oneIn(4)
        && recipe.layers.stream().noneMatch(lower -> lower.keys.containsKey("pip"))) {
      TwoWays.Layer helper =
          recipe.layer().pip(python, List.of(any(List.of("lib==1.0", "lib", "kern"))), List.of());
      helper.keys.put("ship", false);
      buildNeeds.add(helper.keys.get("name"));
    }
    TwoWays.Layer layer = recipe.layer();
    layer.keys.put("build-needs", buildNeeds);
    vary(layer.variables.env);
    vary(layer.buildEnv);
    if (packages) {
      layer.packages(
          recipe.base,
          some(List.of("core", "tool", "extra", "asks", "logs", "bulk", "shared", "diverts")));
    } else if (pip && recipe.base.tools() != Base.Tools.NO_TAR_OR_FIND && oneIn(6)) {
      layer.keys.put("build-packages", List.of("python3-lib"));
    }
    if (pip) {
      pip(layer);
    }
    if (!(packages || pip) || oneIn(3)) {
      layer.run(SEEN + layer.keys.get("name")).run("mkdir -p /opt/t/a/b");
      for (int count = random.nextInt(7); count > 0; count--) {
        layer.run(operation());
      }
    }
  }

  private void pip(TwoWays.Layer layer) {
    if (oneIn(2)) {
      set(
          "PIP_" + any(PIP_SETTINGS),
          any(List.of(recipe.variables.env, layer.variables.env, layer.buildEnv)));
    }
    List<String> wanted = new ArrayList<>(some(REQUIREMENTS));
    if (oneIn(5)) {
      wanted.add(
          any(List.of("local-1.0", "nightly-0", "kern-1.0"))
              .transform(file -> catalog.index.url("files/" + file + "-py3-none-any.whl")));
    }
    String file = layer.keys.get("name") + ".in";
    switch (random.nextInt(6)) {
      case 0 -> recipe.files.put(file, "-c limits.txt\r\n" + String.join("\r\n", wanted));
      case 1 -> recipe.files.put(file, String.join("\n", wanted));
      case 2 -> {
        List<String> pinned =
            new ArrayList<>(
                List.of("kern==1.0", "kern_rocm==1.0", "twin==1.0", "lib==1.0", "app==1.0"));
        Collections.shuffle(pinned, random);
        recipe.files.put(file, pinned.stream().map(catalog.hashed::get).collect(joining("\n")));
        if (oneIn(2)) {
          layer.buildEnv.put("PIP_REQUIRE_HASHES", "1");
        }
      }
      default -> {
        layer.pip(python, wanted, List.of());
        return;
      }
    }
    layer.pip(python, List.of(), List.of(file));
  }

  private String operation() {
    String folder = any(FOLDERS);
    String file = folder + "/file" + random.nextInt(2);
    String attribute = "/usr/bin/python3 /judge/attribute.py ";
    String name = any(List.of(" user.note", " user.a%b", " user.%3D"));
    return switch (random.nextInt(11)) {
      case 0, 1 ->
          "f=%s; mkdir -p \"${f%%/*}\"; echo %d >>\"$f\"".formatted(any(LITTER), random.nextInt(9));
      case 2, 3 -> "echo %d >>%s".formatted(random.nextInt(9), file);
      case 4 -> "rm -f " + file;
      case 5 -> "touch %s; chmod %s %1$s".formatted(file, any(List.of("600", "755", "2750")));
      case 6 -> attribute + folder + name + " value";
      case 7 ->
          "touch "
              + file
              + "; "
              + attribute
              + file
              + any(List.of(name, " system.posix_acl_access"))
              + " 12";
      case 8 -> attribute + any(FOLDERS.subList(0, 3)) + " system.posix_acl_default 13";
      case 9 -> attribute + folder + any(List.of(name, " system.posix_acl_default"));
      default -> "rm -rf /opt/t/a; mkdir -p /opt/t/a/b";
    };
  }

  private void buildTree() {
    Map<String, String> files = recipe.files;
    files.putAll(
        Map.of("Makefile", MAKEFILE, "part1.c", "one\n", "part2.c", "two\n", "fate.h", "true\n"));
    TwoWays.Layer layer =
        recipe
            .layer()
            .run(
                "mkdir -p /tree /made; make; cp /tree/*.o /made; [ -n \"${JOBS-}\" ] || rm -r /tree");
    layer.keys.put("caches", Map.of("tree" + random.nextInt(Integer.MAX_VALUE), "/tree"));
    past =
        Optional.of(
            any(
                List.<Consumer<Boolean>>of(
                    then -> files.put("fate.h", then ? "exit 1\n" : "true\n"),
                    then -> files.put("fate.h", then ? "kill -KILL $PPID $$\n" : "true\n"),
                    then -> files.put("part1.c", then ? "old\n" : "one\n"),
                    then -> files.compute("part3.c", (name, text) -> then ? "gone\n" : null),
                    then -> layer.buildEnv.compute("DEBUG", (name, text) -> then ? "yes" : null))));
  }

  private void vary(Map<String, String> env) {
    while (oneIn(3)) {
      set(any(VARIABLES), env);
    }
  }

  private static void set(String assignment, Map<String, String> env) {
    String[] parts = assignment.split("=", 2);
    env.put(parts[0], parts[1]);
  }

  private List<String> some(List<String> all) {
    return random.ints(1 + random.nextInt(3), 0, all.size()).distinct().mapToObj(all::get).toList();
  }

  private <T> T any(List<T> all) {
    return all.get(random.nextInt(all.size()));
  }

  private boolean oneIn(int count) {
    return random.nextInt(count) == 0;
  }
}

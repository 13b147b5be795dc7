package dev.varve.testing;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A small package that {@link SignedRepository} builds as a deb or as an rpm.
 *
 * @param files text by absolute path; a text that starts with {@code #!} is executable
 * @param script shell to run after installing
 * @param signed whether an rpm is signed; debs never are, only their index
 * @param bulky see {@link #withBulk}
 */
public record TestPackage(
    String name,
    String version,
    SortedMap<String, String> files,
    List<String> needs,
    List<String> recommended,
    String script,
    boolean signed,
    boolean bulky) {

  public static TestPackage of(String name, String version) {
    return new TestPackage(name, version, new TreeMap<>(), List.of(), List.of(), "", true, false);
  }

  public TestPackage file(String path, String text) {
    SortedMap<String, String> more = new TreeMap<>(files);
    more.put(path, text);
    return new TestPackage(name, version, more, needs, recommended, script, signed, bulky);
  }

  public TestPackage needs(String... names) {
    return new TestPackage(
        name, version, files, List.of(names), recommended, script, signed, bulky);
  }

  public TestPackage recommends(String... names) {
    return new TestPackage(name, version, files, needs, List.of(names), script, signed, bulky);
  }

  public TestPackage afterInstall(String shell) {
    return new TestPackage(name, version, files, needs, recommended, shell, signed, bulky);
  }

  /**
   * Gives it a payload in xz, with 200 kB of noise in /opt/NAME/noise, and a hard link to that in
   * /opt/NAME/twin. Its files in /etc become configuration files, and as a deb it diverts those
   * that it has in /opt/shared.
   */
  public TestPackage withBulk() {
    return new TestPackage(name, version, files, needs, recommended, script, signed, true);
  }

  public TestPackage unsigned() {
    return new TestPackage(name, version, files, needs, recommended, script, false, bulky);
  }

  /** The files that signed-repository.sh builds it from. */
  Map<String, String> inputs() {
    Map<String, String> inputs = new TreeMap<>();
    files.forEach((path, text) -> inputs.put("root" + path, text));
    inputs.put("control", control());
    inputs.put("spec", spec());
    inputs.put("script", script.isEmpty() ? "" : "#!/bin/sh -e\n" + script + "\n");
    if (bulky) {
      inputs.put("bulk", name);
    }
    if (!signed) {
      inputs.put("unsigned", "");
    }
    return inputs;
  }

  private String control() {
    return """
        Package: %s
        Version: %s
        Architecture: amd64
        Maintainer: Tests
        Installed-Size: 7
        Description: A test package
        """
            .formatted(name, version)
        + field("Depends", needs)
        + field("Recommends", recommended);
  }

  private String spec() {
    return """
        Name: %s
        Version: %s
        Release: 1
        Summary: A test package
        License: none
        AutoReqProv: no
        %s%s%%description
        %%install
        cp -a %%{root}/. %%{buildroot}
        %s
        %%files
        %s
        """
        .formatted(
            name,
            version,
            field("Requires", needs),
            field("Recommends", recommended),
            script.isEmpty() ? "" : "%post\n" + script.replace("%", "%%"),
            files.keySet().stream()
                .map(
                    path -> bulky && path.startsWith("/etc/") ? "%config(noreplace) " + path : path)
                .collect(
                    joining(
                        "\n",
                        "",
                        bulky ? "\n/opt/%1$s/noise\n/opt/%1$s/twin".formatted(name) : "")));
  }

  private static String field(String name, List<String> values) {
    return values.isEmpty() ? "" : name + ": " + String.join(", ", values) + "\n";
  }
}

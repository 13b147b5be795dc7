package dev.varve.testing;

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
 */
public record TestPackage(
    String name,
    String version,
    SortedMap<String, String> files,
    List<String> needs,
    List<String> recommended,
    String script,
    boolean signed) {

  public static TestPackage of(String name, String version) {
    return new TestPackage(name, version, new TreeMap<>(), List.of(), List.of(), "", true);
  }

  public TestPackage file(String path, String text) {
    SortedMap<String, String> more = new TreeMap<>(files);
    more.put(path, text);
    return new TestPackage(name, version, more, needs, recommended, script, signed);
  }

  public TestPackage needs(String... names) {
    return new TestPackage(name, version, files, List.of(names), recommended, script, signed);
  }

  public TestPackage recommends(String... names) {
    return new TestPackage(name, version, files, needs, List.of(names), script, signed);
  }

  public TestPackage afterInstall(String shell) {
    return new TestPackage(name, version, files, needs, recommended, shell, signed);
  }

  public TestPackage unsigned() {
    return new TestPackage(name, version, files, needs, recommended, script, false);
  }

  /** The files that signed-repository.sh builds it from. */
  Map<String, String> inputs() {
    Map<String, String> inputs = new TreeMap<>();
    files.forEach((path, text) -> inputs.put("root" + path, text));
    inputs.put("control", control());
    inputs.put("spec", spec());
    inputs.put("script", script.isEmpty() ? "" : "#!/bin/sh -e\n" + script + "\n");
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
            String.join("\n", files.keySet()));
  }

  private static String field(String name, List<String> values) {
    return values.isEmpty() ? "" : name + ": " + String.join(", ", values) + "\n";
  }
}

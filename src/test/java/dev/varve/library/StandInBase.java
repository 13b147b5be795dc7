package dev.varve.library;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableList;
import dev.varve.testing.EnterpriseBase;
import dev.varve.testing.OldPython;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;

/** The systems that the vendor images are built on, as far as a Debian can pass for them. */
enum StandInBase {
  MANYLINUX("manylinux.yaml", "id=almalinux", "version=8.10", "like=rhel centos fedora"),
  /** As old as the real one: see old-base.sh. */
  OLD_MANYLINUX("manylinux.yaml", "id=almalinux", "version=8.10", "like=rhel centos fedora"),
  FEDORA_40("system.yaml", "id=fedora", "version=40"),
  UBUNTU_22_04("system.yaml", "id=ubuntu", "version=22.04", "codename=jammy", "like=debian"),
  UBUNTU_24_04("system.yaml", "id=ubuntu", "version=24.04", "codename=noble", "like=debian");

  private final String file;
  private final ImmutableList<String> parameters;

  StandInBase(String file, String... parameters) {
    this.file = file;
    this.parameters = ImmutableList.copyOf(parameters);
  }

  /** Builds it in a workdir, and returns it as a value for {@code --base}. */
  String build(Workdir workdir, SignedRepository distribution) throws IOException {
    for (String name : List.of("system.yaml", file)) {
      workdir.write(name, Files.readString(Projects.RESOURCES.resolve(name)));
    }
    workdir.write(
        "image.yaml",
        "extends: "
            + file
            + "\nbase: "
            + (this == OLD_MANYLINUX ? "{rootfs: " + OldPython.enterpriseBase() + "}" : withTools())
            + "\n");
    try (InputStream key =
        URI.create(distribution.key("distribution/key").url()).toURL().openStream()) {
      Files.copy(key, workdir.path("distribution.asc"));
    }
    String list = distribution.url("dead") + "\n" + distribution.url("distribution/rpm") + "\n";
    distribution.file("distribution/mirrors", list.getBytes(UTF_8));
    Stream<String> repository = Stream.of("repository=" + distribution.url("distribution"));
    workdir
        .build(
            Stream.concat(parameters.stream(), repository).map(value -> "--set=" + value).toArray())
        .succeeded();
    return "oci:" + workdir.path("out");
  }

  /** What all of them start from. Its store is in {@code target}, so it outlives a run. */
  private static String withTools() throws IOException {
    Workdir workdir = Workdir.in(Workdir.ownFolder("rehearsal-base"));
    String layers = Files.readString(Projects.RESOURCES.resolve("tools.yaml"));
    workdir.write("image.yaml", "base: {rootfs: " + EnterpriseBase.rootfs() + "}\n" + layers);
    workdir.build().succeeded();
    return "oci:" + workdir.path("out");
  }
}

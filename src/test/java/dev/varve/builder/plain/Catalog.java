package dev.varve.builder.plain;

import dev.varve.format.oci.Digest;
import dev.varve.testing.PipIndex;
import dev.varve.testing.SignedRepository;
import dev.varve.testing.TestPackage;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The debs, rpms and Python packages that recipes choose from, served on loopback. */
final class Catalog implements Closeable {
  final SignedRepository system = new SignedRepository();
  final PipIndex index = new PipIndex();

  /** The line that pins each plain wheel by its hash. */
  final Map<String, String> hashed = new HashMap<>();

  Catalog() throws IOException {
    String info = "/usr/lib/python3/dist-packages/lib-9.0.dist-info/METADATA";
    TestPackage[] packages = {
      TestPackage.of("core", "1").file("/opt/core/data", "core"),
      TestPackage.of("tool", "1")
          .file("/opt/tool/run", "#!/bin/sh")
          .needs("core")
          .recommends("extra"),
      TestPackage.of("extra", "1").file("/etc/extra.conf", "extra"),
      TestPackage.of("asks", "1")
          .file("/opt/asks/data", "asks")
          .afterInstall("echo \"$ACCEPT_EULA $TZ $HOME $(umask)\" >/seen/asks"),
      TestPackage.of("logs", "1")
          .file("/opt/logs/data", "logs")
          .afterInstall("mkdir -p /var/log/logs; echo kept >/var/log/logs/first"),
      bulk("1").file("/opt/bulk/dropped", "old"),
      bulk("2").file("/opt/bulk/added", "new"),
      TestPackage.of("shared", "1").file("/opt/shared/tool", "the same for rpm"),
      TestPackage.of("diverts", "1").file("/opt/shared/tool", "the same for rpm").withBulk(),
      TestPackage.of("python3-lib", "9")
          .file("/usr/lib/python3/dist-packages/lib.py", "VERSION = '9.0'")
          .file(info, "Metadata-Version: 2.1\nName: lib\nVersion: 9.0\n")
    };
    system.deb("apt", "stable", "Tests", packages);
    system.rpm("dnf", packages);
    system.key("key.asc");

    for (String version : List.of("1.0", "2.0", "2.1rc1")) {
      wheel("lib", version, "", Map.of());
    }
    wheel("addon", "1.0", "", Map.of());
    wheel(
        "app",
        "1.0",
        "Provides-Extra: gpu\nRequires-Dist: lib\nRequires-Dist: addon; extra == 'gpu'\n",
        Map.of("app-1.0.dist-info/entry_points.txt", "[console_scripts]\napp = app:main\n"));
    wheel("kern", "1.0", "", Map.of("device.py", "KIND = 'cpu'\n"));
    wheel("kern_rocm", "1.0", "Requires-Dist: kern\n", Map.of("device.py", "KIND = 'rocm'\n"));
    wheel(
        "a_patch", "1.0", "Requires-Dist: kern-rocm\n", Map.of("device.py", "KIND = 'patched'\n"));
    wheel("twin", "1.0", "", Map.of("device.py", "KIND = 'twin'\n"));
    wheel(
        "spread",
        "1.0",
        "",
        Map.of(
            "spread-1.0.data/scripts/spread", "#!python\n",
            "spread-1.0.data/data/share/spread/note, with a comma", "note",
            "spread-1.0.data/headers/spread.h", "int spread;"));
    // In each of these, the file's name and the metadata spell something differently.
    index.publish(
        "odd-name",
        "Odd_Name-1!2.post3-py3-none-any.whl",
        "",
        PipIndex.wheelFiles("odd.name", "1!2.post3", ""));
    index.publish(
        "padded", "padded-1.0-py3-none-any.whl", "", PipIndex.wheelFiles("padded", "1.0.0", ""));
    index.publish(
        "unlisted",
        "local-1.0-py3-none-any.whl",
        "",
        PipIndex.wheelFiles("local", "1.0+rocm7.2", ""));
    index.publish(
        "unlisted",
        "nightly-0-py3-none-any.whl",
        "",
        PipIndex.wheelFiles("nightly", "3.1.dev4", ""));
    index.sdist(
        "built",
        PipIndex.project("built", "[]", "[]", "__import__('os').environ.get('FLAVOUR', 'none')"));
  }

  private static TestPackage bulk(String version) {
    return TestPackage.of("bulk", version)
        .file("/etc/bulk.edited", "default")
        .file("/etc/bulk.changed", version)
        .afterInstall("cksum /opt/bulk/* >>/seen/bulk")
        .withBulk();
  }

  private void wheel(String name, String version, String metadata, Map<String, String> more)
      throws IOException {
    Map<String, String> files = new TreeMap<>(PipIndex.wheelFiles(name, version, metadata));
    files.putAll(more);
    String url =
        index.publish(
            name.replace('_', '-'), name + "-" + version + "-py3-none-any.whl", "", files);
    try (InputStream in = URI.create(url).toURL().openStream()) {
      hashed.put(name + "==" + version, name + "==" + version + " --hash=" + Digest.of(in));
    }
  }

  @Override
  public void close() throws IOException {
    system.close();
    index.close();
  }
}

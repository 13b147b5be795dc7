package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.OutputFiles;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A base of two megabytes, with no bash: the host's busybox, and a few accounts and links. */
public final class BusyboxBase {
  private static Path layout;

  private BusyboxBase() {}

  /** As {@code --build-context} takes it. */
  public static synchronized String context() throws IOException {
    if (layout == null) {
      Workdir maker = Workdir.withoutEngine(Workdir.ownFolder("busybox-base"));
      Entries files = sink -> files(maker, sink);
      OutputFiles.write(maker.path("rootfs.tar"), files::writeTar);
      Path file =
          maker.write(
              "base.yaml",
              "base: {rootfs: rootfs.tar}\nenv: {FROM_BASE: 'b a'}\ncommand: [sh]\nlayers: []\n");
      maker.varve("build", file, "--output", maker.path("layout")).succeeded();
      layout = maker.path("layout");
    }
    return "oci-layout://" + layout + ":latest";
  }

  private static void files(Workdir host, EntrySink sink) throws IOException {
    for (String folder :
        "bin dev etc home opt proc root run sys usr usr/bin usr/lib var".split(" ")) {
      sink.addFolder(folder);
    }
    sink.add(Entry.directory(Name.of("tmp"), 01777));
    sink.add(Entry.directory(Name.of("home/app"), 0750).withOwner(1000, 1001));
    sink.add(Entry.symlink(Name.of("var/run"), "../run".getBytes(UTF_8)));
    sink.add(Entry.symlink(Name.of("libs"), "/usr/lib".getBytes(UTF_8)));
    sink.addFile(
        "etc/passwd",
        "root:x:0:0::/root:/bin/sh\napp:x:1000:1001::/home/app:/bin/sh\n".getBytes(UTF_8));
    sink.addFile("etc/group", "root:x:0:\nvideo:x:44:app\napp:x:1001:\n".getBytes(UTF_8));
    String program = host.run("sh", "-c", "command -v busybox").succeeded().out().strip();
    sink.addFile(Name.of("bin/busybox"), 0755, Path.of(program));
    for (String name : host.run(program, "--list").succeeded().out().lines().toList()) {
      if (!name.equals("busybox")) {
        sink.add(
            Entry.symlink(
                Name.of((name.equals("env") ? "usr/bin/" : "bin/") + name),
                "/bin/busybox".getBytes(UTF_8)));
      }
    }
    // None, if it is static.
    for (MatchResult library :
        Pattern.compile("/\\S+(?= \\()")
            .matcher(host.run("ldd", program).out())
            .results()
            .toList()) {
      sink.addFile(Name.of(library.group()), 0755, Path.of(library.group()));
    }
  }
}

package dev.varve.builder.instruction;

import dev.varve.testing.BusyboxBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;

/** A random Dockerfile for {@link BusyboxBase}, and its context. Most of them build. */
final class RandomDockerfile {
  private static final String[] FOLDERS = {
    "/app",
    "/app/sub",
    "/src",
    "/varve",
    "/opt/a b",
    "/libs/x",
    "/var/run/y",
    "/home/app/w",
    "rel",
    "../up"
  };
  private static final String[] WORDS = {
    "1",
    "'two words'",
    "\"q $A\"",
    "$A",
    "${B}x",
    "${C:-none}",
    "${A:+set}",
    "${FROM_BASE#b }",
    "${PATH%%:*}",
    "${B/1/one}",
    "\\$A",
    "$TARGETARCH",
    "$G",
    "é",
    "\"\""
  };
  private static final String[] SOURCES = {
    ".",
    "a.txt",
    "dir",
    "dir/",
    "dir/*",
    "*.txt",
    "*/b.sh",
    "link",
    "dirlink",
    "dir/inner",
    "d?r/i*",
    "none*",
    "files.tar.gz",
    "empty",
    "../a.txt",
    "/dir/b.sh"
  };
  private static final String[] TARGETS = {
    ".",
    "./",
    "/new/",
    "/new/deep/er",
    "/libs/",
    "/var/run/z/",
    "/home/app/",
    "file",
    "/tmp",
    "/etc/.",
    "/to$B/"
  };
  private static final String[] SCRIPTS = {
    "mkdir -p /tmp/d/e && echo $A > /tmp/d/e/f",
    "rm -rf /tmp/d",
    "rm -rf /tmp/d && mkdir /tmp/d && touch /tmp/d/g",
    "rm -rf /tmp/d; ln -s /etc /tmp/d",
    "echo 1 > /tmp/h && ln -f /tmp/h /tmp/hard",
    "touch /tmp/s && chmod 4751 /tmp/s",
    "mkdir -p /tmp/sg && chmod 2770 /tmp/sg",
    "mkfifo /tmp/pipe",
    "chown -R 7:8 /app /new",
    "rm /bin/vi",
    "mv /new /moved",
    "sleep 100 & echo x > /tmp/x",
    "echo log > /var/log; mkdir -p /var/cache/x",
    "find . -xdev -name '*.txt' | sort > /tmp/found",
    "rm -rf /src /app"
  };
  private static final String[] MOUNTS = {
    "type=bind,target=/m",
    "source=dir,target=/m",
    "source=a.txt,target=/m",
    "source=dirlink,target=/m,rw",
    "type=tmpfs,target=/m",
    "type=cache,target=/m,id=ID",
    "type=cache,target=/m,id=ID,uid=1000,mode=700",
    "type=secret,id=token,target=/m",
    "type=secret,id=token,target=/m,uid=1000,mode=440",
    "type=secret,id=absent,target=/m",
    "from=base,source=/etc/group,target=/m",
    "type=cache,id=ID,from=base,source=/home,target=/m"
  };

  private final Random random;
  private final StringBuilder text = new StringBuilder();
  private final String id = UUID.randomUUID().toString();
  private final Set<String> empty = new HashSet<>(Set.of("scratch"));
  private int count;

  RandomDockerfile(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
    text.append("ARG G=global IMAGE=base\n");
    for (int stage = 0, stages = 1 + random.nextInt(3); stage < stages; stage++) {
      String base =
          stage > 0 && random.nextInt(3) == 0
              ? "s" + random.nextInt(stage)
              : any("base", "$IMAGE", "${OTHER:-base}", "base", "base", "scratch");
      if (empty.contains(base)) {
        empty.add("s" + stage);
      }
      text.append("%s %s AS s%d\n".formatted(any("FROM", "from"), base, stage));
      for (int left = 3 + random.nextInt(7); left > 0; left--) {
        text.append(instruction(stage, !empty.contains("s" + stage)))
            .append(any("\n", "\n", "\n\n", "\n  # remark\n"));
      }
    }
  }

  String text() {
    return text.toString();
  }

  /** Writes it and its context into a folder, and returns the command line. */
  List<String> writeTo(Workdir workdir, String folder) throws IOException {
    workdir.write(folder + "/Dockerfile", text());
    workdir.write(
        folder + "/.dockerignore",
        any(
            "",
            "*.md\n",
            "dir/inner\n!dir/inner/kept.txt\n",
            "**/*.log\nDockerfile\n",
            "**/c.*\n"));
    workdir.write("token", "open sesame");
    String files =
        """
        cd "$0"; mkdir -p dir/inner empty; echo a > a.txt; echo r > read.md; echo b > dir/b.sh; echo k > dir/inner/kept.txt; echo c > dir/inner/c.log
        chmod 775 dir/b.sh; chmod 700 dir/inner; chmod 600 read.md; ln -s a.txt link; ln -s /dir dirlink; ln -s ../nowhere dir/loose
        tar -czf files.tar.gz --owner=5 --group=6 dir/inner dir/loose a.txt
        """;
    workdir.run("sh", "-ec", files, workdir.path(folder)).succeeded();
    return List.of(
        "--build-context=base=" + BusyboxBase.context(),
        "--secret=id=token,src=" + workdir.path("token"),
        "--build-arg=" + any("A=given", "G=1 2", "C=", "http_proxy=http://127.0.0.1:1"),
        "--label=l=x",
        workdir.path(folder).toString());
  }

  private String instruction(int stage, boolean canRun) {
    int kind = random.nextInt(12);
    return kind < 4
        ? copy(stage)
        : kind < 7 && canRun ? run() : kind == 7 ? "WORKDIR " + any(FOLDERS) : setting(canRun);
  }

  private String copy(int stage) {
    boolean link = random.nextInt(5) == 0;
    String flags =
        (link ? " --link" : "")
            + any("", "", "", " --chown=3", " --chown=3:4", link ? "" : " --chown=1000:44")
            + any("", "", "", " --chmod=750", " --chmod=u+x,go=rX");
    return switch (random.nextInt(8)) {
      case 0 ->
          "COPY%s <<%s /doc%d\n\t$A '${B:-x}' \\$C\nEND"
              .formatted(flags, any("END", "-END", "'END'"), ++count);
      case 1, 2 ->
          "COPY%s --from=%s %s /from%d/"
              .formatted(
                  flags,
                  stage == 0 ? "base" : any("s", "") + random.nextInt(stage),
                  any("/t*", "/home*", "/ne* /ap*", "/e*/pass*", "/lib*", "/h*/*"),
                  random.nextInt(2));
      default ->
          "%s%s %s %s".formatted(any("COPY", "COPY", "ADD"), flags, any(SOURCES), any(TARGETS));
    };
  }

  private String run() {
    String note = "{ id; pwd; umask; env | grep -v ^SHLVL | sort; } > /tmp/saw" + ++count;
    return switch (random.nextInt(7)) {
      case 6 -> runWithTwoMounts();
      case 0 ->
          "RUN --mount=%s (ls -A /m; stat -Lc '%%a %%u %%F' /m; wc -c /m) 2>/dev/null > /tmp/saw%d; true"
              .formatted(any(MOUNTS).replace("ID", id), count);
      case 1 -> "RUN [\"sh\", \"-c\", \"" + note + "\"]";
      case 2 -> "RUN <<END\n" + any("", "#!/bin/sh\n") + note + "\nEND";
      case 3 ->
          "RUN cat <<A > /tmp/saw%d && \\\n  # remark\n  cat <<-'B' >> /tmp/saw%1$d\n$A\nA\n\t$A\n\tB"
              .formatted(count);
      default -> "RUN (" + any(SCRIPTS) + ") 2>/dev/null; " + note;
    };
  }

  /** BuildKit cannot mount a file over a folder, such as the outer mount or its {@code inner}. */
  private String runWithTwoMounts() {
    String second = any(MOUNTS).replace("ID", count + id);
    boolean file = second.matches(".*(secret|a\\.txt|group).*");
    return "RUN --mount=%s --mount=%s { find -L /m -type f | sort; stat -c %%a /m; } > /tmp/saw%d"
        .formatted(
            any(
                "source=dir,target=/m,rw",
                "type=tmpfs,target=/m",
                "type=cache,target=/m,id=outer" + count + id),
            second.replace("=/m", "=/m" + any("/new/er", file ? "/b.sh" : any("/inner", ""))),
            count);
  }

  private String setting(boolean hasAccounts) {
    return switch (random.nextInt(9)) {
      case 0, 1 ->
          "ENV %s=%s \\\n  %s=%s"
              .formatted(any("A", "B", "a.b", "HOME"), any(WORDS), any("B", "C"), any(WORDS));
      case 2 -> any("ENV C ", "LABEL k=", "LABEL $G.l=") + any(WORDS);
      case 3, 4 ->
          "ARG " + any("A", "G", "TARGETARCH", "B=" + any(WORDS), "C=" + any(WORDS) + " A=$C");
      case 5 ->
          "USER " + (hasAccounts ? any("app", "app:video", "1000", "root", "12:13", "77") : "5:6");
      case 6 ->
          any("CMD ", "ENTRYPOINT ") + any("[]", "[\"a\", \"$A\"]", "run $A", "['not', 'json']");
      case 7 ->
          any(
              "EXPOSE 80 53/UDP 7-9",
              "VOLUME /v [x]",
              "VOLUME [\"/w$B\"]",
              "STOPSIGNAL SIGINT",
              "MAINTAINER a <b>",
              "HEALTHCHECK NONE",
              "HEALTHCHECK --interval=1m3s --retries=2 CMD a b");
      default ->
          any("SHELL [\"/bin/ash\", \"-c\"]", "ONBUILD ENV O=$A", "ONBUILD COPY a.txt /onbuild/");
    };
  }

  private String any(String... all) {
    return all[random.nextInt(all.length)];
  }
}

package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Docker is the judge: an image has the finding {@code cannot-start} just if Docker cannot run it.
 */
class StartupIT {
  private static final String LAYERS =
      """
      layers:
        - name: files
          run: |
            useradd --uid 1500 app && groupadd team && usermod --append --groups team app
            mkdir /app && cd /app
            script() { printf "$2" >"$1" && chmod "${3:-755}" "$1"; }
            script good '#!/bin/sh\\necho\\n'
            script by-env '#!/usr/bin/env python3\\n'
            script by-env-split '#!/usr/bin/env -S python3 -u\\n'
            script by-env-unsplit '#!/usr/bin/env no-such-program -u\\n'
            script no-interpreter '#!/usr/bin/ruby\\n'
            script windows '#!/bin/sh\\r\\necho\\r\\n'
            script marked '\\xef\\xbb\\xbf#!/bin/sh\\n'
            script plain 'echo\\n'
            script data '#!/bin/sh\\n' 644
            script private '#!/bin/sh\\n' 700
            script unreadable '#!/bin/sh\\n' 711
            script teams '#!/bin/sh\\n' 750 && chgrp team teams
            install -D good /root/bin/good
            cp /usr/bin/true arm && printf '\\xb7' | dd of=arm bs=1 seek=18 conv=notrunc
      """;

  @TempDir private static Path folder;
  private static Workdir workdir;

  @BeforeAll
  static void open() throws IOException {
    workdir = Workdir.in(folder);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          command: [/app/by-env] ; user: app              |
          command: [./by-env-split] ; workdir: /app       |
          command: [/app/teams] ; user: app               |
          command: [/app/good] ; user: "4242:4242" ; workdir: /new |
          command: [sh, -c, "/app/plain && cd /"]         |
          command: [env, A=b, bash, /app/data]            |
          command: [sh, -c, "absent && cd / OR echo"]     |
          command: [sh, -c, "absent;echo"]                |
          command: [sh, -c, "absent 2>&1 OR exit 1"]      | no 'absent' on its PATH
          command: ["true"] ; user: nobody-here           | no user 'nobody-here'
          command: ["true"] ; user: "app:nogroup-here"    | no group 'nogroup-here'
          command: ["true"] ; workdir: /app/good/below    | /app/good is no folder
          entrypoint: [/app/absent]                       | the image has no /app/absent
          command: [good]                                 | no 'good' on its PATH, but there is /app/good
          command: ["echo hello"]                         | as one word
          command: [/app]                                 | is a folder
          command: [/app/data]                            | may not run /app/data
          command: [/app/private] ; user: app             | has the mode 0700
          command: [/app/unreadable] ; user: app          | may not read
          command: [/app/teams] ; user: "app:app"         | has the mode 0750
          command: [/root/bin/good] ; user: app           | since /root has the mode 0700
          command: [/app/no-interpreter]                  | the image has no /usr/bin/ruby
          command: [/app/by-env-unsplit]                  | no 'no-such-program -u' on its PATH
          command: [/app/windows]                         | Windows line ends
          command: [/app/marked]                          | its first bytes are not '#!'
          command: [/app/plain]                           | its first bytes are not '#!'
          command: [/app/arm]                             | for another processor
          command: [sh, -c, "exec absent --flag"]         | no 'absent' on its PATH
          entrypoint: [python3] ; command: [/app/main.py] | the image has no /app/main.py
          """)
  void theFindingAgreesWithDocker(String settings, String reason) throws IOException {
    String yaml = settings.replace(" ; ", "\n").replace(" OR ", " || ") + "\n" + LAYERS;
    String name = "varve-test:" + UUID.randomUUID();
    workdir.image("allow: [cannot-start]\n" + yaml);
    workdir.varve("build", workdir.path("image.yaml"), "--load", name).succeeded();
    int docker =
        workdir.run("docker", "run", "--rm", "--network=none", "--pull=never", name).exit();
    workdir.run("docker", "rmi", "--no-prune", name);

    workdir.image(yaml);
    Workdir.Outcome build = workdir.build();

    assertThat(docker == 0).as("whether Docker runs it").isEqualTo(reason == null);
    assertThat(build.failedWith(reason == null ? 0 : 1))
        .contains(reason == null ? "Wrote" : reason);
  }

  @Test
  void aHealthCheckNeedsItsProgramAndAVolumeMayHoldAny() throws IOException {
    workdir.image("healthcheck: curl --fail http://localhost/ || exit 1\n" + LAYERS);
    assertThat(workdir.build().failedWith(1))
        .contains("error: the image's healthcheck would not start: there is no 'curl' on its PATH");

    workdir.image("volumes: [/work]\ncommand: [/work/job]\n" + LAYERS);
    workdir.build("--strict").succeeded();
  }

  @Test
  void settingsAreCheckedOnABareBaseAndByVerify() throws IOException {
    workdir.image("user: app\nlayers: []\n");
    assertThat(workdir.build().findings()).containsExactly("cannot-start:user");

    workdir.image("user: app\nallow: [cannot-start]\nlayers: []\n");
    workdir.build().succeeded();
    Workdir.Outcome verified = workdir.varve("verify", "oci:" + workdir.path("out"));
    verified.failedWith(1);
    assertThat(verified.out()).contains("FAIL     the image's user cannot be used");
  }
}

package dev.varve.builder.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys {@code files} and {@code accounts}, judged by the image's own tools. */
class FilesAndAccountsIT {
  private static final String RECIPE =
      """
      accounts: [{name: app, groups: [video, render, "data:5000"]}, {name: nobody, groups: [video]}]
      user: app
      layers:
        - name: settings
          files:
            - {from: app.conf, to: /etc/app/main.conf, owner: "app:render", mode: 640}
            - {from: tree, to: /lib/app, mode: go-r}
            - {from: app.conf, to: /home/app/.config/, owner: app}
        - name: picked
          sources: [tree]
          files: [{from: "*.sh", to: /usr/local/bin}]
          run: hello.sh >/said
      """;
  private static final String SURVEY =
      "id; id nobody; echo $HOME; touch ~/mine; cat /etc/app/main.conf /said; stat -c '%n %F %a %U:%G' /lib /etc/app /etc/app/* /usr/lib/app/* /usr/lib/app/in/* ~ ~/.config ~/.config/*";

  private Workdir workdir;

  @BeforeEach
  void write(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.write("app.conf", "setting\n");
    workdir.write("tree/in/data", "data");
    workdir.write("tree/hello.sh", "#!/bin/sh\necho hello\n").toFile().setExecutable(true, false);
  }

  @Test
  void filesFollowTheImagesLinksAndBelongToItsAccounts() throws IOException {
    workdir.image(RECIPE);

    assertThat(workdir.inImage(SURVEY))
        .isEqualTo(
            """
        uid=10001(app) gid=10001(app) groups=10001(app),44(video),992(render),5000(data)
        uid=65534(nobody) gid=65534(nogroup) groups=65534(nogroup),44(video)
        /home/app
        setting
        hello
        /lib symbolic link 777 root:root
        /etc/app directory 755 app:render
        /etc/app/main.conf regular file 640 app:render
        /usr/lib/app/hello.sh regular file 711 root:root
        /usr/lib/app/in directory 755 root:root
        /usr/lib/app/in/data regular file 600 root:root
        /home/app directory 755 app:app
        /home/app/.config directory 755 app:app
        /home/app/.config/app.conf regular file 644 app:app
        """);
  }

  @Test
  void theExportedDockerfileGivesTheSame() throws IOException {
    workdir.write("image.yaml", "base: docker-daemon:" + TestBase.image() + "\n" + RECIPE);

    assertThat(workdir.inExportedImage(SURVEY)).isEqualTo(workdir.inImage(SURVEY));
  }

  @Test
  void neitherNeedsASandboxAndANewUserRebuildsNothing() throws IOException {
    Workdir plain = Workdir.withoutEngine(workdir.path(""));
    String layers = "\nlayers: [{name: settings, files: [{from: app.conf, to: /etc/}]}]";
    plain.image("accounts: [app]" + layers);
    String first = plain.build().digest();
    plain.image("accounts: [app, other]" + layers);
    Workdir.Outcome second = plain.build();

    assertThat(second.built()).isEmpty();
    assertThat(second.digest()).isNotEqualTo(first);
    plain.write("app.conf", "edited");
    assertThat(plain.build().built()).containsExactly("settings");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      accounts: [{name: app, uid: 33}] | the uid 33 is that of www-data
      accounts: [{name: daemon, uid: 500}] | has daemon already
      accounts: [{name: daemon, home: /srv}] | leave 'home' out
      layers: [{name: a, files: [{from: "tree/*.sh", to: /a}]}] | list its folder there
      accounts: [{name: app, groups: [vidoe]}] | no group vidoe
      layers: [{name: a, files: [{from: app.conf, to: /a, owner: ghost}]}] | no user 'ghost'
      layers: [{name: a, sources: [tree], files: [{from: "*.so", to: /a}]}] | nothing that matches '*.so'
      layers: [{name: a, sources: [tree], files: [{from: app.conf, to: /a}]}] | /src has no /app.conf
      """)
  void aMistakeIsNamed(String line, String message) throws IOException {
    workdir.image(line);
    Workdir.Outcome outcome = workdir.build();

    assertThat(outcome.exit()).isNotZero();
    assertThat(outcome.err()).contains(message);
  }
}

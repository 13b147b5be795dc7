package dev.varve.source;

import dev.varve.git.Commits;
import dev.varve.recipe.SourceUrls;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.net.Mirrors;
import dev.varve.net.Network;
import dev.varve.recipe.Source;
import dev.varve.tar.TarReader;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.TestCertificate;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GitSourceTest extends Fixture {
  private static final String URL = "https://git.example.org/group/app.git";

  @Test
  void givesAnOlderCommitAndIsOfflineAfterwards() throws IOException {
    String first =
        commit("app.git", "mkdir d; printf 1 >d/a; printf x >x; chmod +x x; ln -s d/a link");
    commit("app.git", "printf 2 >d/a");
    Source.Git source = Source.Git.of(URL, first, true, "");
    List<String> expected = List.of("/d/ 755", "/d/a 644 1", "/link -> d/a", "/x 755 x");
    assertThatThrownBy(() -> lines(sources(OFFLINE).open(source)))
        .hasMessageContaining("--offline");

    assertThat(lines(sources(local()).open(source))).isEqualTo(expected);

    assertThat(lines(sources(OFFLINE).open(source))).isEqualTo(expected);
    assertThat(sources(OFFLINE).stored(source))
        .isEqualTo(store.record(Sources.recordKey(source).orElseThrow()).orElseThrow().blobs());
  }

  @Test
  void followsRelativeSubmodulesToAnyDepth() throws IOException {
    String inner = commit("inner.git", "printf i >i");
    String library = commit("library.git", submodule("inner", "../inner.git", inner));
    String app =
        commit(
            "app.git",
            submodule("third/library", "../../group/library.git", library)
                + submodule("unwanted", "../absent.git", inner)
                + "git config -f .gitmodules submodule.unwanted.update none");

    assertThat(lines(sources(local()).open(Source.Git.of(URL, app, true, ""))))
        .contains("/third/library/inner/i 644 i", "/unwanted/ 755");
    assertThat(lines(sources(local()).open(Source.Git.of(URL, app, false, ""))))
        .contains("/third/library/ 755")
        .noneMatch(line -> line.startsWith("/third/library/inner"));
  }

  @Test
  void aRemoteRepositoryMayNotTakeALocalOneAsASubmodule() throws IOException {
    String secret = commit("secret.git", "printf s >s");
    String app = commit("app.git", submodule("s", temp.resolve("secret.git").toString(), secret));

    assertThatThrownBy(() -> lines(sources(local()).open(Source.Git.of(URL, app, true, ""))))
        .hasMessageContaining("local address");
  }

  @Test
  void neitherSettingsNorAttributesNorHooksHaveASay() throws IOException {
    String commit =
        commit("app.git", "echo a >a; echo 'a export-ignore filter=f eol=crlf' >.gitattributes");
    sh(
        """
        mkdir hooks; printf '#!/bin/sh\\nexit 1' >hooks/reference-transaction; chmod +x hooks/*
        git config -f .gitconfig core.autocrlf true
        git config -f .gitconfig core.hooksPath "$PWD/hooks"
        git config -f .gitconfig filter.f.smudge 'tr a b'
        git config -f .gitconfig protocol.version 0
        """);
    commit("app.git", "touch later");
    Map<String, String> environment =
        Map.of(
            "PATH",
            System.getenv("PATH"),
            "HOME",
            temp.toString(),
            "GIT_OBJECT_DIRECTORY",
            "/dev/null");

Commits commits = new Commits(store, local(), environment);

 assertThat(lines(sink -> commits.export(Source.Git.of(URL, commit, true, ""), sink)))        .contains("/a 644 a\n");
  }

  @Test
  void fetchesWholeFromAPlainServerWithAPrivateAuthority() throws Exception {
    String commit = commit("app.git", "printf a >a");
    sh("git -C app.git update-server-info");
    TestCertificate certificate = TestCertificate.issue(temp, "localhost");
    try (FaultyServer server = new FaultyServer(this::serve, Optional.of(certificate.server()))) {
      Network network =
          new Network(Mirrors.NONE, Map.of(), List.of(certificate.authority()), false, false);
      Source source = Source.Git.of(server.url("/app.git/.git"), commit, true, "");

      assertThatThrownBy(() -> lines(sources(ONLINE).open(source)))
          .hasMessageContaining("certificate");
      assertThat(lines(sources(network).open(source))).containsExactly("/a 644 a");
    }
  }

  @Test
  void goesThroughTheProxy() throws IOException {
    String commit = commit("app.git", "printf a >a");
    sh("git -C app.git update-server-info");
    try (FaultyServer proxy = new FaultyServer(this::serve)) {
      Network network =
          new Network(Mirrors.NONE, Map.of("http_proxy", proxy.url("")), List.of(), false, false);
      Source source = Source.Git.of("http://git.invalid/app.git/.git", commit, true, "");

      assertThat(lines(sources(network).open(source))).containsExactly("/a 644 a");
    }
  }

  @Test
  void namesACommitThatIsNotThere() throws IOException {
    commit("app.git", "printf a >a");
    String absent = "1".repeat(40);

    assertThatThrownBy(() -> lines(sources(local()).open(Source.Git.of(URL, absent, true, ""))))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining(URL + " has no commit " + absent);
  }

  @ParameterizedTest
  @CsvSource({
    "https://host/a/b.git, ../c.git, https://host/a/c.git",
    "https://host/a/b/, ./c, https://host/a/b/c",
    "git@host:a/b, ../../c/d, git@host:c/d",
    "https://host/a/b, git@other:c, git@other:c"
  })
  void resolvesASubmodulesAddressAsGitDoes(String parent, String address, String expected) {
    assertThat(SourceUrls.ofSubmodule(parent, address)).isEqualTo(expected);
  }

  private FaultyServer.Response serve(FaultyServer.Request request) {
    try {
      return FaultyServer.Response.of(
          200, Files.readAllBytes(Path.of(temp + request.uri().getPath())));
    } catch (IOException e) {
      return FaultyServer.Response.of(404);
    }
  }

  private Network local() {
    return mirrored("https://git.example.org/group=" + temp.toUri());
  }

  private String commit(String repository, String script) throws IOException {
    return sh(
        """
        git init -q -b main %1$s 2>/dev/null; cd %1$s
        %2$s
        git add -A 2>/dev/null; git commit -qm change; git rev-parse HEAD
        """
            .formatted(repository, script));
  }

  private static String submodule(String path, String url, String commit) {
    return """
        mkdir -p %1$s; git update-index --add --cacheinfo 160000,%3$s,%1$s
        git config -f .gitmodules submodule.%1$s.path %1$s
        git config -f .gitmodules submodule.%1$s.url %2$s
        """
        .formatted(path, url, commit);
  }
}

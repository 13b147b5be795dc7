package dev.varve.input.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.tar.TarWriter;
import dev.varve.input.git.Commits;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.SourceUrls;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.TestCertificate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GitSourceTest extends Fixture {
  private static final String URL = "https://git.example.org/group/app.git";

  @Test
  void givesAnOlderCommitAndIsOfflineAfterwards() throws IOException {
    String first =
        commit("app.git", "mkdir d; printf 1 >d/a; printf x >x; chmod +x x; ln -s d/a link");
    commit("app.git", "printf 2 >d/a");
    GitSource source = GitSource.of(URL, first, true, "");
    List<String> expected = List.of("/d/ 755", "/d/a 644 1", "/link -> d/a", "/x 755 x");
    assertThatThrownBy(() -> lines(sources(OFFLINE).open(source)))
        .hasMessageContaining("--offline");

    assertThat(lines(sources(local()).open(source))).isEqualTo(expected);

    assertThat(lines(sources(OFFLINE).open(source))).isEqualTo(expected);
    assertThat(sources(OFFLINE).stored(source))
        .isEqualTo(store.record(source.recordKey().orElseThrow()).orElseThrow().blobs());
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

    assertThat(lines(sources(local()).open(GitSource.of(URL, app, true, ""))))
        .contains("/third/library/inner/i 644 i", "/unwanted/ 755");
    assertThat(lines(sources(local()).open(GitSource.of(URL, app, false, ""))))
        .contains("/third/library/ 755")
        .noneMatch(line -> line.startsWith("/third/library/inner"));
  }

  @Test
  void aRemoteRepositoryMayNotTakeALocalOneAsASubmodule() throws IOException {
    String secret = commit("secret.git", "printf s >s");
    String app = commit("app.git", submodule("s", temp.resolve("secret.git").toString(), secret));

    assertThatThrownBy(() -> lines(sources(local()).open(GitSource.of(URL, app, true, ""))))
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

    assertThat(lines(sink -> commits.export(GitSource.of(URL, commit, true, ""), sink)))
        .contains("/a 644 a\n");
  }

  @Test
  void fetchesWholeFromAPlainServerWithAPrivateAuthority() throws Exception {
    String commit = commit("app.git", "printf a >a");
    sh("git -C app.git update-server-info");
    TestCertificate certificate = TestCertificate.issue(temp, "localhost");
    try (FaultyServer server = new FaultyServer(this::serve, Optional.of(certificate.server()))) {
      Network network =
          new Network(Mirrors.NONE, Map.of(), List.of(certificate.authority()), false, false);
      Source source = GitSource.of(server.url("/app.git/.git"), commit, true, "");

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
      Source source = GitSource.of("http://git.invalid/app.git/.git", commit, true, "");

      assertThat(lines(sources(network).open(source))).containsExactly("/a 644 a");
    }
  }

  @Test
  void namesACommitThatIsNotThere() throws IOException {
    commit("app.git", "printf a >a");
    String absent = "1".repeat(40);

    assertThatThrownBy(() -> lines(sources(local()).open(GitSource.of(URL, absent, true, ""))))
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

  @Test
  void takesOnlyTheChosenSubmodules() throws IOException {
    String inner = commit("inner.git", "printf i >i");
    String app =
        commit(
            "app.git",
            submodule("small", "../inner.git", inner) + submodule("huge", "../absent.git", inner));

    assertThat(lines(sources(local()).open(git(app, List.of("small"), false, null))))
        .contains("/small/i 644 i", "/huge/ 755");
    assertThatThrownBy(() -> lines(sources(local()).open(git(app, List.of("smal"), false, null))))
        .hasMessageContainingAll("no submodule at smal", "small");
  }

  @Test
  void pinsATagOrABranchToItsCommit() throws IOException {
    String tagged = commit("app.git", "printf 1 >a");
    sh("git -C app.git tag -am release v1");
    String tip = commit("app.git", "printf 2 >a");

    assertThat(sources(local()).pin(GitSource.of(URL, "v1", false, "")).id()).isEqualTo(tagged);
    assertThat(sources(local()).pin(GitSource.of(URL, "main", false, "")).id()).isEqualTo(tip);
    assertThatThrownBy(() -> sources(local()).pin(GitSource.of(URL, "v2", false, "")))
        .hasMessageContaining("v2");
  }

  @Test
  void keepsAHistoryThatGitDescribesAlikeHoweverTheRepositoryIsPacked() throws IOException {
    commit("app.git", "seq 1000 >a; mkdir d; ln -s ../a d/link");
    sh("git -C app.git tag -am release v1.2");
    GitSource source = git(commit("app.git", "seq 1001 >a"), List.of(), true, null);
    GitSource pinned = source.withPin(Optional.of(sources(local()).pin(source)));
    Commits commits = new Commits(store, local(), Map.of("PATH", System.getenv("PATH")));
    List<String> before = lines(sink -> commits.export(pinned, sink));
    String described = sh("git -C app.git describe --dirty");

    sh("git -C app.git gc -q --aggressive");
    commit("app.git", "touch later");

    assertThat(lines(sink -> commits.export(pinned, sink))).isEqualTo(before);
    assertThat(
            inCopyOf(
                sources(local()).open(pinned),
                "git log >/dev/null; git diff HEAD; git status --short; git describe --dirty"))
        .isEqualTo(described);
  }

  @Test
  void aCheckoutKeepsItsHistoryAndItsEditsButNoneOfItsSettings() throws IOException {
    commit("app", "printf 1 >a; mkdir docs; touch docs/page");
    sh("cd app; git tag v3; git remote add origin https://me:s3cret@example.org/app");
    LocalSource source =
        new LocalSource(temp.resolve("app"), Optional.empty(), true, List.of("docs"), true, "");

    assertThat(
            inCopyOf(
                sources(OFFLINE).open(source),
                "git describe --tags --dirty; grep -r s3cret . || true"))
        .isEqualTo("v3");
    sh("printf 2 >app/a");
    assertThat(inCopyOf(sources(OFFLINE).open(source), "git describe --tags --dirty"))
        .isEqualTo("v3-dirty");
  }

  @Test
  void anLfsFileIsFetchedOrKeptAsAPointerOnlyWhenTheRecipeSaysWhich() throws IOException {
    String app =
        commit(
            "app.git",
            "export HOME=$PWD/..; git lfs install --local >/dev/null; git lfs track model >/dev/null; printf weights >model");

    assertThatThrownBy(() -> lines(sources(local()).open(git(app, List.of(), false, null))))
        .hasMessageContainingAll("LFS", "model", "lfs: true");
    assertThat(lines(sources(local()).open(git(app, List.of(), false, true))))
        .contains("/model 644 weights");
    assertThat(lines(sources(local()).open(git(app, List.of(), false, false))))
        .anyMatch(line -> line.startsWith("/model 644 version https://git-lfs"));
  }

  private static GitSource git(String ref, List<String> submodules, boolean keepGit, Boolean lfs) {
    return new GitSource(
        URL,
        ref,
        new GitSource.Submodules(false, submodules),
        keepGit,
        Optional.ofNullable(lfs),
        List.of(),
        "",
        Optional.empty());
  }

  private String inCopyOf(SourceTree tree, String script) throws IOException {
    try (TarWriter tar = new TarWriter(Files.newOutputStream(temp.resolve("copy.tar")))) {
      tree.into(tar);
    }
    return sh("rm -rf copy; mkdir copy; cd copy; tar -xf ../copy.tar --no-same-owner; " + script);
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

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSparseCheckoutHasWhatGitsOwnHas(boolean serverFilters) throws IOException {
    String app =
        commit(
            "app.git",
            "git config uploadpack.allowFilter "
                + serverFilters
                + "; mkdir -p projects/{blas/src,fft} shared; for f in top projects/list projects/blas/src/a projects/fft/b shared/c; do printf $f >$f; done");
    GitSource source =
        new GitSource(
            URL,
            app,
            new GitSource.Submodules(true, List.of()),
            false,
            Optional.empty(),
            List.of("projects/blas"),
            "",
            Optional.empty());
    String plain =
        sh(
            "git clone -q --sparse app.git plain; cd plain; git sparse-checkout set projects/blas; grep -r . * | sort");

    assertThat(inCopyOf(sources(local()).open(source), "grep -r . * | sort"))
        .isEqualTo(plain)
        .contains("projects/blas/src/a")
        .doesNotContain("fft");
  }
}

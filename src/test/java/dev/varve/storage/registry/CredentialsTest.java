package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where credentials are found. The helpers are stand-ins, on a PATH of their own. */
class CredentialsTest {
  @TempDir Path home;
  private final Map<String, String> environment = new HashMap<>();
  private final List<String> warnings = new ArrayList<>();

  @BeforeEach
  void isolate() {
    environment.put("HOME", home.toString());
    environment.put("PATH", home.resolve("bin").toString());
    environment.put("XDG_RUNTIME_DIR", home.resolve("run").toString());
  }

  @Test
  void dockersLoginComesFirstThenTheVariableThenPodmans() throws IOException {
    write(".config/containers/auth.json", auths("a.test", "me:lasting"));
    assertThat(secret("a.test/app")).contains("lasting");
    write("run/containers/auth.json", auths("a.test", "me:podman"));
    assertThat(secret("a.test/app")).contains("podman");
    environment.put("REGISTRY_AUTH_FILE", write("named", auths("a.test", "me:named")).toString());
    assertThat(secret("a.test/app")).contains("named");
    environment.put("DOCKER_AUTH_CONFIG", auths("a.test", "me:variable"));
    write(".docker/config.json", auths("b.test", "me:other"));
    assertThat(secret("a.test/app")).contains("variable");
    write(".docker/config.json", auths("https://a.test/v2/", "me:doc:ker"));
    assertThat(secret("a.test/app")).contains("doc:ker");
    assertThat(secret("a.test:5000/app")).isEmpty();
  }

  @Test
  void podmansNarrowestNamespaceWins() throws IOException {
    write(
        "run/containers/auth.json",
        auths("a.test", "me:all", "a.test/team/app", "me:app", "a.test/team", "me:team"));

    assertThat(secret("a.test/team/app")).contains("app");
    assertThat(secret("a.test/team/apple")).contains("team");
    assertThat(secret("a.test/teams/app")).contains("all");
  }

  @ParameterizedTest
  @ValueSource(strings = {"https://index.docker.io/v1/", "docker.io", "registry-1.docker.io"})
  void dockerHubHasManyNames(String key) throws IOException {
    write(".docker/config.json", auths(key, "me:secret"));

    assertThat(secret("ubuntu")).contains("secret");
  }

  @Test
  void anIdentityTokenCountsWhateverTheUser() throws IOException {
    write(".docker/config.json", "{'auths': {'a.test': {'auth': 'bWU6', 'identitytoken': 'it'}}}");

    assertThat(credentials().find("a.test", "app").filter(Credential::isIdentityToken))
        .map(Credential::secret)
        .contains("it");
  }

  @Test
  void aHelperIsAskedByTheNameThatDockerGivesIt() throws IOException {
    helper("read -r server; printf '{\"Username\":\"me\",\"Secret\":\"for %s\"}' \"$server\"");

    assertThat(secret("a.test/app")).contains("for a.test");
    assertThat(secret("ubuntu")).contains("for https://index.docker.io/v1/");
  }

  @Test
  void aHelperThatHasNothingIsNoFailure() throws IOException {
    helper("echo credentials not found in native keychain; exit 1");

    assertThat(secret("a.test/app")).isEmpty();
    assertThat(warnings).isEmpty();
  }

  @Test
  void aHelpersFailureIsShownButNotItsAnswer() throws IOException {
    helper("echo 'locked {\"Secret\":\"hunter2\"}'; echo 'run: cloud auth login' >&2; exit 3");
    Credentials credentials = credentials();

    assertThat(credentials.find("a.test", "app")).isEmpty();
    assertThat(credentials.whyNone("a.test"))
        .endsWith(
            "docker-credential-varve-sample failed with exit code 3: locked run: cloud auth login");
    assertThat(warnings).containsExactly(credentials.whyNone("a.test"));
  }

  @Test
  void aBrokenVariableIsNamedAndNotQuoted() {
    environment.put("DOCKER_AUTH_CONFIG", "{hunter2");

    assertThatThrownBy(() -> secret("a.test/app"))
        .hasMessageStartingWith("DOCKER_AUTH_CONFIG cannot be read")
        .hasNoCause();
  }

  private Credentials credentials() {
    return new Credentials(environment, warnings::add);
  }

  private Optional<String> secret(String image) throws IOException {
    Reference name = Reference.parse(image);
    return credentials().find(name.registry(), name.repository()).map(Credential::secret);
  }

  private void helper(String script) throws IOException {
    write(".docker/config.json", "{'credsStore': 'varve-sample'}");
    Path file = write("bin/docker-credential-varve-sample", "");
    Files.writeString(file, "#!/bin/sh\n" + script + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private static String auths(String... keysAndLogins) {
    ObjectNode file = Json.object();
    for (int i = 0; i < keysAndLogins.length; i += 2) {
      file.withObjectProperty("auths")
          .putObject(keysAndLogins[i])
          .put("auth", keysAndLogins[i + 1].getBytes(UTF_8));
    }
    return file.toString();
  }

  private Path write(String name, String json) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    return Files.writeString(home.resolve(name), json.replace('\'', '"'));
  }
}

package dev.varve.sandbox.docker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import dev.varve.Varve;
import dev.varve.VarveException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The installed dockerd, and the right to run it. The work is in dockerd.sh. */
final class Dockerd {
  private static final String ELSEWHERE =
      "or set DOCKER_HOST to a Docker or Podman that is running";

  private final List<String> asRoot;
  private final String path;

  private Dockerd(List<String> asRoot, String path) {
    this.asRoot = asRoot;
    this.path = path;
  }

  /** Fails with advice unless dockerd is installed and this user may start it unasked. */
  static Dockerd find(Map<String, String> environment) throws IOException {
    String path = environment.getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin");
    // Debian installs it in /usr/sbin, which is not on a user's PATH.
    if (Arrays.stream(path.split(":"))
        .flatMap(bin -> Stream.of(Path.of(bin, "dockerd"), Path.of(bin, "../sbin/dockerd")))
        .noneMatch(Files::isExecutable)) {
      throw new VarveException(
          "no container engine answers, and dockerd is not installed. Install it (on Debian or"
              + " Ubuntu: sudo apt-get install docker.io), "
              + ELSEWHERE);
    }
    if (new UnixSystem().getUid() == 0) {
      return new Dockerd(List.of(), path);
    }
    // Away from the terminal, sudo cannot use a ticket that would expire before the engine's stop.
    if (exitCode(launch(List.of("sudo", "-n", "true"))) != 0) {
      throw new VarveException(
          "no container engine answers, and starting dockerd needs root or sudo without a password."
              + " Start Docker (sudo systemctl start docker), "
              + ELSEWHERE);
    }
    return new Dockerd(List.of("sudo", "-n"), path);
  }

  void start(Path run, Path data) throws IOException {
    script("start", run.toString(), data.toString(), Long.toString(new UnixSystem().getGid()));
  }

  void stop(Path run) throws IOException {
    script("stop", run.toString());
  }

  private void script(String... arguments) throws IOException {
    List<String> line = new ArrayList<>(asRoot);
    line.addAll(List.of("env", "PATH=" + path, "bash", "-c"));
    line.addAll(List.of(Varve.resource(Dockerd.class, "dockerd.sh"), "dockerd.sh"));
    line.addAll(List.of(arguments));
    Process script = launch(line);
    String said = new String(script.getInputStream().readAllBytes(), UTF_8).strip();
    if (exitCode(script) != 0) {
      throw new VarveException("the private dockerd did not " + arguments[0] + ":\n" + said);
    }
  }

  /** In a session of its own, where Ctrl-C cannot cut a start or a stop short. */
  private static Process launch(List<String> command) throws IOException {
    List<String> line = new ArrayList<>(List.of("setsid", "--wait"));
    line.addAll(command);
    return new ProcessBuilder(line).redirectErrorStream(true).start();
  }

  private static int exitCode(Process process) {
    return process.onExit().join().exitValue();
  }
}

package dev.varve.sandbox.docker;

import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Terminals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Interactive commands. The docker command runs them, as Java has no raw terminal. */
record Terminal(Endpoint endpoint) {
  int run(String container, Command command) throws IOException {
    List<String> line = new ArrayList<>(List.of("docker"));
    line.addAll(endpoint.cliOptions());
    line.addAll(List.of("exec", "--interactive", "--workdir", command.folder()));
    if (Terminals.isInput()) {
      line.add("--tty");
    }
    command.assignments().forEach(assignment -> line.add("--env=" + assignment));
    line.add(container);
    line.addAll(command.arguments());
    Process docker;
    try {
      docker = new ProcessBuilder(line).inheritIO().start();
    } catch (IOException e) {
      throw new VarveException("a shell needs the docker command on the PATH; install it", e);
    }
    try {
      return docker.waitFor();
    } catch (InterruptedException e) {
      docker.destroy();
      throw Background.interrupted("interrupted while waiting for the engine");
    }
  }
}

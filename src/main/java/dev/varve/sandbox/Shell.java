package dev.varve.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;

/** A sandbox that has bash, with the environment and the log of a layer's commands. */
public record Shell(Sandbox sandbox, Map<String, String> env, OutputStream log)
    implements Closeable {
  /** This shell with more variables, which replace those of the same name. */
  public Shell withEnv(Map<String, String> more) {
    Map<String, String> all = new HashMap<>(env);
    all.putAll(more);
    return new Shell(sandbox, all, log);
  }

  @Override
  public void close() throws IOException {
    sandbox.close();
  }
}

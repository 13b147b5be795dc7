package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Background;
import dev.varve.format.tar.LinkResolver;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/**
 * A mounted overlay, and the process that holds it: the first of a mount and a PID namespace. When
 * its input closes, also because Varve was killed, the mounts and processes end and the files are
 * removed.
 */
final class Overlay implements Closeable {
  private final Workspace workspace;
  private final Process holder;
  private final Future<String> errors;
  private final Path folder;
  private final RootShell inside;

  /** {@code lower} has the layers' folders, lowest first. */
  Overlay(Workspace workspace, List<String> lower) throws IOException {
    this.workspace = workspace;
    String name = workspace.temporary();
    List<String> words =
        new ArrayList<>(List.of("sandbox", name, workspace.privilege().mountOptions()));
    words.addAll(lower);
    folder = workspace.boot().resolve(name);
    holder = workspace.shell().start(words);
    errors = RootShell.errorsOf(holder);
    inside = workspace.shell().behind(workspace.privilege().entering(answer()));
  }

  /** It holds {@code root}, {@code upper}, and in memory {@code run}. */
  Path folder() {
    return folder;
  }

  /** A shell in that folder, which sees the mounts, and whose processes end with them. */
  RootShell inside() {
    return inside;
  }

  Workspace workspace() {
    return workspace;
  }

  /** Resolves names as they are now, in {@code root}. */
  LinkResolver links() {
    return new LinkResolver(name -> ask("read_link", "-", name.bytes()));
  }

  /** Has the holder run a function, and returns its output with one character for each byte. */
  synchronized String ask(String function, String word, byte[] text) throws IOException {
    OutputStream requests = holder.getOutputStream();
    requests.write((function + " " + word + "\n").getBytes(UTF_8));
    requests.write(text);
    requests.write(0);
    requests.flush();
    return answer();
  }

  private String answer() throws IOException {
    StringBuilder text = new StringBuilder();
    for (int next = holder.getInputStream().read();
        next != 0;
        next = holder.getInputStream().read()) {
      if (next < 0) {
        throw workspace.store().explain(new RootShell.Failure(1, Background.await(errors)));
      }
      text.append((char) next);
    }
    return text.toString();
  }

  /** Ends the processes at once. The files go a little later. */
  void release() {
    try {
      holder.getOutputStream().close();
    } catch (IOException alreadyEnded) {
      // Only a request that could not be sent is lost.
    }
  }

  @Override
  public void close() {
    release();
    holder.onExit().join();
  }
}

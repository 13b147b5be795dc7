package dev.varve.storage.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostCommandsTest {
  @Test
  void anInterruptEndsTheProgram(@TempDir Path folder) throws IOException {
    try (Store store = Store.open(folder);
        HostCommands workspace = new HostCommands(store)) {
      List<String> command =
          List.of("sh", "-c", "echo $$ >pid.new; mv pid.new pid; exec sleep 600");
      Path pid = workspace.folder().resolve("pid");
      Thread test = Thread.currentThread();
      new Thread(
              () -> {
                while (!Files.exists(pid)) {
                  Thread.yield();
                }
                test.interrupt();
              })
          .start();

      assertThatThrownBy(() -> workspace.run(command, Map.of("PATH", System.getenv("PATH"))))
          .isInstanceOf(InterruptedIOException.class);

      assertThat(Thread.interrupted()).isTrue();
      assertThat(ProcessHandle.of(Long.parseLong(Files.readString(pid).strip()))).isEmpty();
    }
  }
}

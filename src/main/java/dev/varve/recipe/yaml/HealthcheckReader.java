package dev.varve.recipe.yaml;

import dev.varve.Durations;
import dev.varve.recipe.Healthcheck;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads {@code healthcheck}. */
final class HealthcheckReader {
  private HealthcheckReader() {}

  static Optional<Healthcheck> read(Table check) {
    Value command = check.get("command").orElseThrow(() -> check.error("'command' needs a value"));
    if (command.texts().isEmpty()) {
      return Optional.empty();
    }
    List<String> test = test(command);
    if (test.size() == 1) {
      return Optional.of(new Healthcheck(test, 0, 0, 0, 0, 0));
    }
    return Optional.of(
        new Healthcheck(
            test,
            nanoseconds(check, "interval"),
            nanoseconds(check, "timeout"),
            nanoseconds(check, "start-period"),
            nanoseconds(check, "start-interval"),
            check.text("retries").map(Scalar::number).orElse(0)));
  }

  /** A list may also be written as Compose has it, with its kind in front. */
  private static List<String> test(Value command) {
    if (command instanceof Scalar line) {
      return line.text().matches("(?i)none|false")
          ? List.of("NONE")
          : List.of("CMD-SHELL", line.text().replaceFirst("^CMD\\s+", ""));
    }
    List<String> words = command.texts().stream().map(Scalar::text).toList();
    if (!words.get(0).matches("CMD|CMD-SHELL|NONE")) {
      return Stream.concat(Stream.of("CMD"), words.stream()).toList();
    }
    if (words.get(0).equals("NONE") != (words.size() == 1)) {
      throw command.error("expected [NONE], or a command after " + words.get(0));
    }
    return words;
  }

  private static long nanoseconds(Table check, String key) {
    return check.text(key).map(time -> time.parse(Durations::parse).toNanos()).orElse(0L);
  }
}

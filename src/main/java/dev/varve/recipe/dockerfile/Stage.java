package dev.varve.recipe.dockerfile;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A {@code FROM} and the instructions that follow it.
 *
 * @param name in lower case; empty if it has none
 */
public record Stage(int index, String name, Instruction from, List<Instruction> instructions) {
  private static final int MOST = 500;

  /** The stages of a file, whose instructions this checks. What precedes the first is left out. */
  public static List<Stage> of(List<Instruction> all) {
    List<Stage> stages = new ArrayList<>();
    for (Instruction instruction : all) {
      InstructionForms.check(instruction);
      if (instruction.keyword().equals("FROM")) {
        stages.add(new Stage(stages.size(), name(instruction), instruction, new ArrayList<>()));
      } else if (!stages.isEmpty()) {
        stages.get(stages.size() - 1).instructions.add(instruction);
      } else if (!instruction.keyword().equals("ARG")) {
        throw instruction.error("only ARG may stand before the first FROM");
      }
    }
    if (stages.isEmpty() || stages.size() > MOST) {
      throw all.get(all.size() - 1)
          .error(
              "the file has %d FROM lines, and Varve takes 1 to %d".formatted(stages.size(), MOST));
    }
    return stages;
  }

  private static String name(Instruction from) {
    String name = from.arguments().size() == 1 ? "" : from.lastArgument().toLowerCase(Locale.ROOT);
    if (!name.matches("([a-z][a-z0-9_.-]*)?")) {
      throw from.error(
          "a stage's name begins with a letter, and has only letters, digits, '.', '_' and '-'");
    }
    return name;
  }
}

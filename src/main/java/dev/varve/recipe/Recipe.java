package dev.varve.recipe;

import dev.varve.gpu.rocm.Targets;
import java.util.List;

/**
 * An image file with its layer files, parameters and conditions resolved for one system.
 *
 * @param targets the GPUs to compile for and to ship kernels for; none means all kernels ship
 * @param keepTargets GPUs whose kernels ship although nothing is compiled for them
 * @param slim whether libraries are cut down to the code for those GPUs
 * @param layers in the order listed, with repeated layers spelled out
 */
public record Recipe(
    String name,
    Targets targets,
    Targets keepTargets,
    boolean slim,
    Settings settings,
    Policy policy,
    List<NewAccount> accounts,
    List<Layer> layers,
    List<ImageTest> tests,
    List<String> warnings) {
  public Recipe withLayers(List<Layer> others) {
    return new Recipe(
        name, targets, keepTargets, slim, settings, policy, accounts, others, tests, warnings);
  }
}
